"""The structure network's time base: the beats where there are some, an even tick elsewhere."""

import numpy as np

from dalsegno.analysis.features import STEPS_PER_S
from dalsegno.arrays import Floats

TICK_S = 0.5
# A longer wait between beats is a stretch with no beat.
LONGEST_BEAT_S = 2.0
# Each pulse is described in this many equal parts, enough to show its rhythm.
SLOTS = 4


def lay_pulses(beats_s: Floats, duration_s: float) -> Floats:
    """Pulse starts and the last pulse's end. Every beat is among the starts."""
    knots = np.concatenate([[0.0], beats_s, [duration_s]])
    gaps = np.diff(knots)
    ticks = np.where(gaps > LONGEST_BEAT_S, np.round(gaps / TICK_S), 1).astype(int)
    if len(beats_s) and gaps[0] < TICK_S / 2:
        ticks[0] = 0
    gap = np.repeat(np.arange(len(gaps)), ticks)
    place = np.arange(len(gap)) - (np.cumsum(ticks) - ticks)[gap]
    return np.append(knots[gap] + gaps[gap] * place / ticks[gap], duration_s)


def pool(bands: Floats, edges_s: Floats) -> Floats:
    """Mean band levels (pulses, SLOTS, bands). Steps that straddle a slot's edge are shared."""
    count = len(edges_s) - 1
    at_s = np.interp(np.arange(count * SLOTS + 1) / SLOTS, np.arange(count + 1), edges_s)
    at = np.clip(at_s * STEPS_PER_S + 0.5, 0, len(bands) - 1e-3)
    step = at.astype(int)
    whole = np.add.reduceat(bands, step)[:-1] * (np.diff(step) > 0)[:, None]
    before = bands[step] * (at - step).astype(np.float32)[:, None]
    widths = np.maximum(np.diff(at), 1e-3).astype(np.float32)[:, None]
    return np.asarray((whole + np.diff(before, axis=0)) / widths).reshape(count, SLOTS, -1)
