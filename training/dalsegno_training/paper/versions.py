"""The paper's augmentation, applied to the notes before they are played."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from dalsegno_training.corpus.score import DRUMS, Score, Table

SPEED_RANGE = (0.8, 1.2)
MOST_SEMITONES = 2


@dataclass(frozen=True)
class Version:
    """By default, the piece as written."""

    speed: float = 1.0
    semitones: int = 0

    @classmethod
    def draw(cls, rng: Generator) -> "Version":
        semitones = rng.integers(-MOST_SEMITONES, MOST_SEMITONES, endpoint=True)
        return cls(rng.uniform(*SPEED_RANGE), int(semitones))

    def apply(self, score: Score) -> tuple[Table, Table]:
        """New notes and controls. A drum's pitch names its instrument, so it stays."""
        notes, controls = score.notes.copy(), score.controls.copy()
        for column in (notes["start"], notes["end"], controls["start"]):
            column /= self.speed
        shift = self.semitones * (notes["channel"] != DRUMS)
        notes["pitch"] = np.clip(notes["pitch"] + shift, 0, 127)
        return notes, controls
