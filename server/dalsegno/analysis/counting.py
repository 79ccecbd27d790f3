"""Counts a slow two-to-the-bar as musicians do: in four, at twice the tempo."""

from dataclasses import replace

import numpy as np

from dalsegno.analysis.features import STEPS_PER_S
from dalsegno.analysis.grid import BeatRun
from dalsegno.arrays import Floats

# Marches and reels are in two, but are quicker than this.
SLOWEST_TWO_BPM = 82.0


def count_in_four(run: BeatRun, bars_s: Floats, bands: Floats) -> BeatRun:
    """The run with a beat between each two of its own, if it is a slow two that divides evenly.

    A slow six-eight divides in three, and stays as it is. No bar line moves.
    """
    if run.period_s is None or 60 / run.period_s >= SLOWEST_TWO_BPM:
        return run
    bar_lengths = np.diff(np.flatnonzero(np.isin(run.times_s, bars_s)))
    if len(bar_lengths) == 0 or np.median(bar_lengths) != 2:
        return run
    starts_s = run.times_s[:-1]
    half, *thirds = (_onsets(bands, starts_s + run.period_s * at) for at in (1 / 2, 1 / 3, 2 / 3))
    if half <= np.mean(thirds):
        return run
    times_s = np.sort(np.concatenate([run.times_s, starts_s + run.period_s / 2]))
    return replace(run, times_s=times_s, period_s=run.period_s / 2)


def _onsets(bands: Floats, times_s: Floats) -> float:
    """The mean rise in level as a note at each time would enter the window."""
    steps = np.round(times_s * STEPS_PER_S).astype(int)
    rises = bands.take(steps, axis=0, mode="clip") - bands.take(steps - 2, axis=0, mode="clip")
    return float(rises.clip(0).mean())
