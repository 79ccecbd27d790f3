"""Leaves out the beats where the music has none."""

from dataclasses import replace

import numpy as np

from dalsegno.analysis.beats import TrackedBeats
from dalsegno.analysis.features import STEPS_PER_S
from dalsegno.analysis.grid import BeatRun
from dalsegno.analysis.heads import COARSE
from dalsegno.analysis.viterbi import best_path
from dalsegno.arrays import Floats, Ints

# The network's logit above which music has a beat. Higher invents fewer bars and misses more.
THRESHOLD = 4.5
# A long grid that the notes keep to is proof that the network cannot give: it hears only seconds.
GRID_BONUS, LONG_GRID_BEATS = 24.0, 96
# Places in a beat that no common rhythm uses: they show what a grid finds by chance.
BETWEEN_BEATS = (-0.4, -0.17, 0.17, 0.4)
SUPPORT_BEATS = 17
# What it costs to start or stop the beat, in coarse steps of clear evidence.
CHANGE_COST = 22.0
# Fewer beats than this in a row are a figure, not a pulse.
FEWEST_BEATS = 8


def keep_heard(runs: list[BeatRun], beats: TrackedBeats, pulse_logits: Floats) -> list[BeatRun]:
    """A grid carries on through a passage with no beat where it is heard again after it."""
    logits = pulse_logits - THRESHOLD
    for run in runs:
        if run.period_s is not None:
            first, last = _coarse(run.times_s[[0, -1]])
            span = np.arange(first, min(last + 1, len(logits)))
            logits[span] += GRID_BONUS * np.interp(span, _coarse(run.times_s), _support(run, beats))
    margin = np.clip(logits / 2, -1, 1)
    has_beat = best_path(np.stack([0 * margin, margin], axis=1), CHANGE_COST * (np.eye(2) - 1))
    kept = []
    for run in runs:
        heard = np.flatnonzero(has_beat.take(_coarse(run.times_s), mode="clip"))
        gaps = np.flatnonzero((np.diff(heard) > 1) & (run.period_s is None)) + 1
        parts = [part for part in np.split(heard, gaps) if len(part)]
        kept += [replace(run, times_s=run.times_s[part[0] : part[-1] + 1]) for part in parts]
    return kept if sum(len(run.times_s) for run in kept) >= FEWEST_BEATS else []


def _support(run: BeatRun, beats: TrackedBeats) -> Floats:
    """How much stronger the grid's beats are, around each one, than the times between them."""
    times_s, period_s = run.times_s, np.diff(run.times_s[:2]).sum()
    between = [beats.strength_at(times_s + share * period_s) for share in BETWEEN_BEATS]
    excess = beats.strength_at(times_s) - np.mean(between, axis=0)
    window = np.ones(min(SUPPORT_BEATS, len(excess)))
    local = np.convolve(excess, window, "same") / np.convolve(excess * 0 + 1, window, "same")
    return np.asarray(local.clip(0) * min(1, len(times_s) / LONG_GRID_BEATS))


def _coarse(times_s: Floats) -> Ints:
    return (times_s * STEPS_PER_S / COARSE).astype(int)
