"""A constant grid of beats as a straight line, and the ways in which one is fitted."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from dalsegno.analysis.features import ATTACKS_PER_S
from dalsegno.arrays import Floats

# Beats within about this of the line decide it; the others count for less and less.
BEAT_SCALE_S, ATTACK_SCALE_S = 0.006, 0.003
# How far the attacks may move a grid from where the network put it.
ATTACK_REACH_S = 0.02
# Attacks must stand this many times above the rest of that reach to be believed.
ATTACK_CONTRAST = 2.5
# A tempo is rounded when that moves no beat by more than this.
ROUNDING_S = 0.002
# How far a grid is moved to meet the file's ends. One fitted to a few bars is less sure of itself.
FILE_REACH_S, SHORT_LOOP_REACH_S, SHORT_LOOP_BEATS = 0.003, 0.015, 32


@dataclass(frozen=True)
class Line:
    origin_s: float
    period_s: float

    def count(self, times_s: Floats) -> Floats:
        return np.round((times_s - self.origin_s) / self.period_s)

    def error_s(self, times_s: Floats) -> Floats:
        return times_s - self.origin_s - self.count(times_s) * self.period_s

    def between(self, first_s: float, last_s: float) -> Floats:
        """The beats from the one nearest `first_s` to the one nearest `last_s`."""
        first, last = self.count(np.array([first_s, last_s]))
        return self.origin_s + np.arange(first, last + 1) * self.period_s


def refit(line: Line, times_s: Floats, strengths: Floats, scale_s: float = BEAT_SCALE_S) -> Line:
    """Reweighted least squares, in which stray beats have next to no say."""
    counts = line.count(times_s)
    for scale in (3 * scale_s, scale_s):
        errors_s = times_s - line.origin_s - counts * line.period_s
        weights = strengths**2 / (1 + (errors_s / scale) ** 2) + 1e-9
        weights /= weights.sum()
        centre = weights @ counts
        spread = (counts - centre) * weights
        slope_s = spread @ errors_s / (spread @ (counts - centre) + 1e-9)
        shift_s = weights @ errors_s - slope_s * centre
        line = Line(float(line.origin_s + shift_s), float(line.period_s + slope_s))
    return line


def meet_attacks(line: Line, beats_s: Floats, attacks: Floats) -> Line:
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
        return line
    near = rises[:, peak - 1 : peak + 2]
    heights = near.sum(axis=1)
    centres = cells[:, 3 + peak] + near @ np.array([-1, 0, 1]) / (heights + 1e-9)
    moved = replace(line, origin_s=line.origin_s + (peak - reach) / ATTACKS_PER_S)
    return refit(moved, centres / ATTACKS_PER_S, np.sqrt(np.minimum(heights, 2)), ATTACK_SCALE_S)


def round_tempo(line: Line, first_s: float, last_s: float) -> Line:
    """Composers type whole tempos, and a measured 119.9998 is 120."""
    first, last = line.count(np.array([first_s, last_s]))
    period_s = 60 / (round(2 * 60 / line.period_s) / 2)
    if abs(period_s - line.period_s) * (last - first) / 2 > ROUNDING_S:
        return line
    return Line(line.origin_s + (line.period_s - period_s) * (first + last) / 2, period_s)


def meet_file(line: Line, first_s: float, last_s: float, end_s: float) -> Line:
    """A grid that all but meets the start of its file does meet it; and the end, in a loop."""
    if first_s > 0:
        return line
    start_error_s, end_error_s = np.abs(line.error_s(np.array([0, end_s])))
    beats = round(end_s / line.period_s)
    reach_s = max(FILE_REACH_S, SHORT_LOOP_REACH_S * min(1, SHORT_LOOP_BEATS / beats))
    if max(start_error_s, end_error_s) < reach_s and end_s - last_s < 2.5 * line.period_s:
        return Line(0.0, end_s / beats)
    return replace(line, origin_s=0.0) if start_error_s < FILE_REACH_S else line
