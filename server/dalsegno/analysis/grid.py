"""Replaces tracked beats by constant grids wherever one holds, as it does in sequenced music."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from dalsegno.analysis.beats import TrackedBeats
from dalsegno.analysis.line import Line, meet_attacks, meet_file, refit, round_tempo
from dalsegno.arrays import Floats

SEED_BEATS = 8
# A tracked beat this near a grid agrees with it. Wider suits soft attacks; narrower, small changes.
AGREEMENT_S = 0.04
# How much stronger than the grid's own beat a tracked one must be to count against the grid.
# Higher carries a grid through vague passages; lower notices changes of tempo sooner.
BENEFIT = 0.25
# More, for a beat on the grid's half or quarter: the tempo holds, and syncopation is far commoner
# than a bar with a fraction of a beat.
SYNCOPATION_BENEFIT = 0.6
# The most that a beat off the grid can count for it.
VAGUE_VOTE = 0.05
# Players hold a tempo for a while too: a grid needs one beat for each this much of scatter.
SCATTER_PER_BEAT_S = 0.0002
FEWEST_GRID_BEATS = 12
SETTLING_BEATS = 3
SHORTEST_BEAT_S = 0.12


@dataclass(frozen=True)
class BeatRun:
    """Beats with no gap among them; `period_s` is set where they lie on a constant grid."""

    times_s: Floats
    period_s: float | None


@dataclass(frozen=True)
class _Stretch:
    """A grid, and which of the tracked beats it stands for."""

    line: Line
    first: int
    stop: int


def fit_grids(
    beats: TrackedBeats, attacks: Floats, duration_s: float, file_end_s: float
) -> list[BeatRun]:
    """All the beats in order, as exact runs and followed ones. The longest grid is laid first."""
    runs = []
    pending = [(0, len(beats.times_s))]
    while pending:
        low, high = pending.pop()
        times_s = beats.times_s[low:high]
        found = _longest_grid(replace(beats, times_s=times_s))
        if found is None:
            runs += [BeatRun(times_s, None)] * (high > low)
            continue
        # The tracker is unsure at the music's two ends, so a grid that nears one runs on to it.
        if low == 0 and found.first <= SETTLING_BEATS:
            found = replace(found, first=0)
        if high == len(beats.times_s) and len(times_s) - found.stop < SETTLING_BEATS:
            found = replace(found, stop=len(times_s))
        first_s = times_s[found.first] if low + found.first else 0.0
        ends_s = first_s, times_s[found.stop - 1]
        line = round_tempo(meet_attacks(found.line, found.line.between(*ends_s), attacks), *ends_s)
        line = meet_file(line, *ends_s, file_end_s)
        runs.append(BeatRun(line.between(*ends_s), line.period_s))
        pending += [(low, low + found.first), (low + found.stop, high)]
    until_s = min(duration_s - 0.02, file_end_s - SHORTEST_BEAT_S)
    return _part(sorted(runs, key=lambda run: run.times_s[-1]), until_s)


def _longest_grid(beats: TrackedBeats) -> _Stretch | None:
    """Grows a grid from each steady place that no earlier one has reached."""
    times_s = beats.times_s
    if len(times_s) < FEWEST_GRID_BEATS:
        return None
    strengths = beats.strength_at(times_s)
    unevenness = sliding_window_view(np.diff(times_s), SEED_BEATS - 1).std(axis=1)
    unevenness += 0.015 * (1 - sliding_window_view(strengths, SEED_BEATS).mean(axis=1))
    best = None
    tries = 6 + len(times_s) // 100
    while tries and unevenness.min() < AGREEMENT_S * 0.7:
        tries -= 1
        seed = int(unevenness.argmin())
        grown = _grow(beats, strengths, seed)
        first, stop = grown.first, grown.stop
        unevenness[max(0, min(first, seed) - SEED_BEATS // 2) : max(stop, seed + 1)] = np.inf
        scatter_s = _scatter_s(grown.line.error_s(times_s[first:stop]))
        needed = max(FEWEST_GRID_BEATS, scatter_s / SCATTER_PER_BEAT_S)
        if stop - first >= needed and (best is None or stop - first > best.stop - best.first):
            best = grown
    return best


def _grow(beats: TrackedBeats, strengths: Floats, seed: int) -> _Stretch:
    """Looks twice as far each time, refitting to the stretch around the seed that agrees most."""
    times_s = beats.times_s
    first, stop = seed, seed + SEED_BEATS
    period_s, origin_s = np.polyfit(np.arange(SEED_BEATS), times_s[first:stop], 1)
    line, reach = Line(origin_s, period_s), SEED_BEATS
    while reach <= max(256, 4 * (stop - first)) and reach < 4 * len(times_s):
        low, high = max(0, seed - reach), min(len(times_s), seed + SEED_BEATS + reach)
        votes = _votes(beats, line, times_s[low:high], strengths[low:high])
        sums = np.append(0, np.cumsum(votes))
        first = low + int(sums[: seed - low + 1].argmin())
        stop = seed + SEED_BEATS + int(sums[seed + SEED_BEATS - low :].argmax())
        line = refit(line, times_s[first:stop], strengths[first:stop])
        reach *= 2
    # At a change of tempo the first beats of the new one still lie near the old grid.
    errors_s = line.error_s(times_s[first:stop])
    close = np.abs(errors_s) <= max(0.012, 4 * _scatter_s(errors_s))
    kept = first + np.flatnonzero(close | (strengths[first:stop] < 0.5))
    if len(kept):
        first, stop = first and int(kept[0]), stop if stop == len(times_s) else int(kept[-1]) + 1
    return _Stretch(line, first, stop)


def _votes(beats: TrackedBeats, line: Line, times_s: Floats, strengths: Floats) -> Floats:
    """What each tracked beat says for the grid, or against it."""
    errors_s = line.error_s(times_s)
    on_quarter = np.abs(Line(line.origin_s, line.period_s / 4).error_s(times_s)) < AGREEMENT_S / 3
    # A beat at another tempo falls on a quarter now and then; syncopation stays there.
    syncopated = on_quarter & np.roll(on_quarter, 1) & np.roll(on_quarter, -1)
    syncopated &= np.gradient(times_s) < 1.3 * line.period_s
    benefit = np.where(syncopated, SYNCOPATION_BENEFIT, BENEFIT)
    against = 2 * (strengths - beats.strength_at(times_s - errors_s) - benefit)
    return np.where(np.abs(errors_s) < AGREEMENT_S, strengths, -np.maximum(against, -VAGUE_VOTE))


def _scatter_s(errors_s: Floats) -> float:
    """The typical error of the beats that agree."""
    agreeing_s = np.abs(errors_s[np.abs(errors_s) < AGREEMENT_S])
    return float(np.median(agreeing_s)) if 2 * len(agreeing_s) > len(errors_s) else AGREEMENT_S


def _part(runs: list[BeatRun], until_s: float) -> list[BeatRun]:
    """Drops the beats that fitting has pushed out of the music, or against the run before."""
    parted: list[BeatRun] = []
    for run in runs:
        after_s = parted[-1].times_s[-1] + SHORTEST_BEAT_S if parted else -AGREEMENT_S
        clear = (run.times_s > after_s) & (run.times_s < until_s)
        if clear.any():
            parted.append(replace(run, times_s=np.maximum(run.times_s[clear], 0)))
    return parted
