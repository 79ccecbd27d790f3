"""Finds the music between the silence at a file's ends, so that padding changes nothing."""

from dataclasses import dataclass

import numpy as np

from dalsegno.analysis.features import ATTACK_HOP, HOP, MEL_BANDS, STEPS_PER_S, Features
from dalsegno.arrays import Floats

# The last quarter of a second, and the share of the usual log level below which it has died away.
ENDING_STEPS, ENDING_SHARE = 11, 0.35
# A shorter silence inside the music is a rest, and the bars run on through it.
SHORTEST_PAUSE_S = 4.0


@dataclass(frozen=True)
class Music:
    """Features from `start_s` in the file, which is their own time zero."""

    start_s: float
    duration_s: float
    bands: Floats
    attacks: Floats
    file_end_s: float
    pauses_s: Floats  # (pauses, 2): where each long silence inside the music starts and ends

    @property
    def dies_away(self) -> bool:
        """Whether it ends in a decay or a fade. A file that was cut to loop ends at full level."""
        levels = self.bands[:, :MEL_BANDS:4].mean(axis=1)
        return bool(levels[-ENDING_STEPS:].mean() < ENDING_SHARE * np.median(levels))


def trim(features: Features) -> Music | None:
    """None where nothing sounds."""
    sounding = np.flatnonzero(features.level)
    if len(sounding) == 0:
        return None
    first, stop = int(sounding[0]), int(sounding[-1]) + 1
    start_s = first / STEPS_PER_S
    duration_s = min(stop / STEPS_PER_S, features.duration_s) - start_s
    if duration_s <= 0:
        return None
    cells = HOP // ATTACK_HOP
    attacks = features.attacks[first * cells : stop * cells]
    before = np.flatnonzero(np.diff(sounding) >= SHORTEST_PAUSE_S * STEPS_PER_S)
    pauses_s = np.stack([sounding[before], sounding[before + 1]], axis=1) / STEPS_PER_S - start_s
    file_end_s = features.duration_s - start_s
    return Music(start_s, duration_s, features.bands[first:stop], attacks, file_end_s, pauses_s)
