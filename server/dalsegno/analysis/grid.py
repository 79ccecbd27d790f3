"""Replaces tracked beats by constant grids wherever one holds, as it does in sequenced music."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from dalsegno.analysis.beats import TrackedBeats
from dalsegno.analysis.features import ATTACKS_PER_S
from dalsegno.analysis.pulses import LONGEST_BEAT_S
from dalsegno.arrays import Floats

SEED_BEATS = 8
# A tracked beat this near a grid agrees with it. Wider suits soft attacks; narrower, small changes.
AGREEMENT_S = 0.04
# Beats within about this of the line decide it; the others count for less and less.
FIT_SCALE_S = 0.006
# A beat that the network rates below this is no evidence against a grid.
WEAK_BEAT = 0.25
# Players hold a tempo for a while too: a grid needs one beat for each this much of scatter.
SCATTER_PER_BEAT_S = 0.0003
FEWEST_GRID_BEATS = 12
# How far the attacks may move a grid from where the network put it.
ATTACK_REACH_S = 0.02
# Attacks must stand this many deviations above the rest of that reach to be believed.
ATTACK_CONTRAST = 2.5
# A tempo is rounded when that moves no beat by more than this.
ROUNDING_S = 0.002
SHORTEST_BEAT_S = 0.12


@dataclass(frozen=True)
class BeatRun:
    """Beats with no gap among them; `period_s` is set where they lie on a constant grid."""

    times_s: Floats
    period_s: float | None


@dataclass(frozen=True)
class _Grid:
    origin_s: float
    period_s: float

    def count(self, times_s: Floats) -> Floats:
        return np.round((times_s - self.origin_s) / self.period_s)

    def error_s(self, times_s: Floats) -> Floats:
        return times_s - self.origin_s - self.count(times_s) * self.period_s

    def between(self, first_s: float, last_s: float) -> Floats:
        first, last = self.count(np.array([first_s, last_s]))
        return self.origin_s + np.arange(first, last + 1) * self.period_s


def fit_grids(beats: TrackedBeats, attacks: Floats, duration_s: float) -> list[BeatRun]:
    """All the beats in order, as exact runs and followed ones."""
    times_s, strengths = beats.times_s, beats.strengths
    runs = []
    pending = [(0, len(times_s))]
    while pending:
        low, high = pending.pop()
        found = _longest_grid(times_s[low:high], strengths[low:high])
        if found is None:
            breaks = np.flatnonzero(np.diff(times_s[low:high]) > LONGEST_BEAT_S) + 1
            runs += [
                BeatRun(part, None) for part in np.split(times_s[low:high], breaks) if len(part)
            ]
            continue
        grid, first, stop = found
        ends_s = times_s[low + first], times_s[low + stop - 1]
        grid = _round_tempo(_meet_attacks(grid, grid.between(*ends_s), attacks), *ends_s)
        runs.append(BeatRun(grid.between(*ends_s), grid.period_s))
        pending += [(low, low + first), (low + stop, high)]
    return _part(sorted(runs, key=lambda run: run.times_s[0]), duration_s)


def _longest_grid(times_s: Floats, strengths: Floats) -> tuple[_Grid, int, int] | None:
    """Grows a grid from each steady place that no earlier one has reached."""
    if len(times_s) < FEWEST_GRID_BEATS:
        return None
    unevenness = sliding_window_view(np.diff(times_s), SEED_BEATS - 1).std(axis=1)
    unevenness += 0.01 * (1 - sliding_window_view(strengths, SEED_BEATS).mean(axis=1))
    best: tuple[_Grid, int, int] | None = None
    failures = 0
    while failures < 4 + len(times_s) // 100 and unevenness.min() < AGREEMENT_S / 2:
        seed = int(unevenness.argmin())
        grid, first, stop = _grow(times_s, strengths, seed)
        unevenness[max(0, min(first, seed) - SEED_BEATS // 2) : max(stop, seed + 1)] = np.inf
        errors_s = np.abs(grid.error_s(times_s[first:stop]))
        needed = max(FEWEST_GRID_BEATS, 1.5 * np.median(errors_s) / SCATTER_PER_BEAT_S)
        if stop - first >= needed and (best is None or stop - first > best[2] - best[1]):
            best = grid, first, stop
        else:
            failures += 1
    return best


def _grow(times_s: Floats, strengths: Floats, seed: int) -> tuple[_Grid, int, int]:
    """Looks twice as far each time, refitting to the stretch around the seed that agrees most."""
    first, stop = seed, seed + SEED_BEATS
    period_s, origin_s = np.polyfit(np.arange(SEED_BEATS), times_s[first:stop], 1)
    grid, reach = _Grid(origin_s, period_s), SEED_BEATS
    while reach <= max(256, 4 * (stop - first)) and reach < 4 * len(times_s):
        low, high = max(0, seed - reach), min(len(times_s), seed + SEED_BEATS + reach)
        errors_s, weights = np.abs(grid.error_s(times_s[low:high])), strengths[low:high]
        # A tracker that slips on to the off-beat still keeps the tempo, and counts less against it.
        off_beat = errors_s > grid.period_s / 2 - AGREEMENT_S
        against = (WEAK_BEAT - weights) * np.where(off_beat, 0.5, 2)
        sums = np.append(0, np.cumsum(np.where(errors_s < AGREEMENT_S, weights, against)))
        first = low + int(sums[: seed - low + 1].argmin())
        stop = seed + SEED_BEATS + int(sums[seed + SEED_BEATS - low :].argmax())
        grid = _refit(grid, times_s[first:stop], strengths[first:stop])
        reach *= 2
    # At a change of tempo the first beats of the new one still lie near the old grid.
    errors_s = np.abs(grid.error_s(times_s[first:stop]))
    close = (errors_s <= max(0.012, 4 * np.median(errors_s))) | (strengths[first:stop] < 0.5)
    kept = np.flatnonzero(close)
    return (
        grid,
        first + int(kept[0]) if first > 0 else 0,
        first + int(kept[-1]) + 1 if stop < len(times_s) else stop,
    )


def _refit(grid: _Grid, times_s: Floats, strengths: Floats, scale_s: float = FIT_SCALE_S) -> _Grid:
    """Reweighted least squares, in which stray beats have next to no say."""
    counts = grid.count(times_s)
    for scale in (3 * scale_s, scale_s):
        errors_s = times_s - grid.origin_s - counts * grid.period_s
        weights = strengths**2 / (1 + (errors_s / scale) ** 2) + 1e-9
        weights /= weights.sum()
        centre = weights @ counts
        spread = (counts - centre) * weights
        slope_s = spread @ errors_s / (spread @ (counts - centre) + 1e-9)
        grid = _Grid(grid.origin_s + weights @ errors_s - slope_s * centre, grid.period_s + slope_s)
    return grid


def _meet_attacks(grid: _Grid, beats_s: Floats, attacks: Floats) -> _Grid:
    """Moves the grid on to the instant at which notes start, where they start sharply."""
    reach = round(ATTACK_REACH_S * ATTACKS_PER_S)
    cells = np.round(beats_s * ATTACKS_PER_S).astype(int)[:, None] + np.arange(
        -reach - 3, reach + 1
    )
    energy = attacks[np.clip(cells, 0, len(attacks) - 1)]
    before = sliding_window_view(energy[:, :-1], 3, axis=1).max(axis=2)
    floor = 0.1 * np.median(energy) + 1e-20
    rises = np.maximum(0, np.log((energy[:, 3:] + floor) / (before + floor)))
    profile = rises.mean(axis=0)
    peak = int(profile.argmax())
    if not 0 < peak < 2 * reach or profile[peak] < ATTACK_CONTRAST * np.median(profile) + 0.05:
        return grid
    near = rises[:, peak - 1 : peak + 2]
    heights = near.sum(axis=1)
    centres = cells[:, 3 + peak] + near @ np.array([-1, 0, 1]) / (heights + 1e-9)
    moved = replace(grid, origin_s=grid.origin_s + (peak - reach) / ATTACKS_PER_S)
    return _refit(moved, centres / ATTACKS_PER_S, np.sqrt(np.minimum(heights, 2)), 0.003)


def _round_tempo(grid: _Grid, first_s: float, last_s: float) -> _Grid:
    """Composers type whole tempos, and a measured 119.9998 is 120."""
    first, last = grid.count(np.array([first_s, last_s]))
    period_s = 60 / (round(2 * 60 / grid.period_s) / 2)
    if abs(period_s - grid.period_s) * (last - first) / 2 > ROUNDING_S:
        return grid
    return _Grid(grid.origin_s + (grid.period_s - period_s) * (first + last) / 2, period_s)


def _part(runs: list[BeatRun], duration_s: float) -> list[BeatRun]:
    """Drops the beats that fitting has pushed out of the music, or against the run before."""
    parted: list[BeatRun] = []
    for run in runs:
        after_s = parted[-1].times_s[-1] + SHORTEST_BEAT_S if parted else -AGREEMENT_S
        clear = (run.times_s > after_s) & (run.times_s < duration_s - SHORTEST_BEAT_S)
        if clear.any():
            parted.append(replace(run, times_s=np.maximum(run.times_s[clear], 0)))
    return parted
