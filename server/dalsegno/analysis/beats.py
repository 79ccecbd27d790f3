"""Follows the beat, and leaves it out where the music has none."""

from dataclasses import dataclass

import numpy as np

from dalsegno.analysis.features import STEPS_PER_S
from dalsegno.analysis.heads import COARSE
from dalsegno.analysis.hearing import RhythmEvidence, chance
from dalsegno.analysis.tempo import beat_periods
from dalsegno.analysis.viterbi import best_path
from dalsegno.arrays import Bools, Floats, Ints

# The cost of a beat that is off the tempo. Higher rides out syncopation; lower follows rubato.
TIGHTNESS = 30.0
SHORTEST, LONGEST = 0.6, 1.6
# The network's logit above which music has a beat. Higher invents fewer bars and misses more.
PULSE_THRESHOLD = 0.0
# What it costs to start or stop the beat, in coarse steps of clear evidence.
PULSE_CHANGE_COST = 14.0
# Fewer beats than this in a row are a figure, not a pulse.
FEWEST_BEATS = 8


@dataclass(frozen=True)
class TrackedBeats:
    times_s: Floats
    strengths: Floats  # the network's chance of a beat at each


def track_beats(evidence: RhythmEvidence) -> TrackedBeats:
    curve = chance(evidence.beat)
    steps = _chain(curve, beat_periods(evidence))
    steps = steps[_has_pulse(evidence.pulse)[steps // COARSE]]
    if len(steps) < FEWEST_BEATS:
        steps = steps[:0]
    # The peak's centre of mass places the beat between steps.
    offsets = np.arange(-2, 3)
    around = np.pad(curve, 2, "reflect")[steps[:, None] + offsets + 2] ** 2
    centres = steps + around @ offsets / (around.sum(axis=1) + 1e-9)
    return TrackedBeats(centres / STEPS_PER_S, np.sqrt(around.max(axis=1, initial=0)))


def _has_pulse(logits: Floats) -> Bools:
    margin = np.clip(logits - PULSE_THRESHOLD, -2, 2) / 2
    moves = -PULSE_CHANGE_COST * (1 - np.eye(2))
    return np.asarray(best_path(np.stack([0 * margin, margin], axis=1), moves) == 1)


def _chain(curve: Floats, periods: Floats) -> Ints:
    """The steps that best join strong peaks at the tempo's spacing (Ellis's dynamic programme).

    No beat follows another by less than the shortest gap, so that many steps are solved at once.
    """
    lead = int(periods.max() * LONGEST) + 1
    totals = np.concatenate([np.zeros(lead), curve])
    previous = np.empty(len(curve), int)
    changes = np.flatnonzero(np.diff(periods, prepend=0))
    for start, stop in zip(changes, [*changes[1:], len(curve)], strict=True):
        gaps = np.arange(int(periods[start] * SHORTEST), int(periods[start] * LONGEST) + 1)
        costs = TIGHTNESS * np.log(gaps / periods[start]) ** 2
        block = int(gaps[0])
        reach = np.arange(block)[:, None] - gaps + lead
        for first in range(start, stop, block):
            last = min(first + block, stop)
            options = totals[reach[: last - first] + first] - costs
            totals[lead + first : lead + last] += options.max(axis=1)
            previous[first:last] = gaps[options.argmax(axis=1)]
    tail = max(0, len(curve) - int(periods[-1]) - 1)
    step = tail + int(totals[lead + tail :].argmax())
    steps = []
    while step >= 0:
        steps.append(step)
        step -= previous[step]
    return np.array(steps[::-1])
