"""Playing with no pulse: gestures at their own pace, of uneven notes, with pauses between."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from dalsegno_training.evaluation.constructed.clips import Note, Performance

DORIAN = (0, 2, 3, 5, 7, 9, 10)
# The spread of a note's log length within a gesture. Rubato over a pulse stays under 0.2.
UNEVENNESS = 0.55


@dataclass(frozen=True)
class Player:
    program: int
    lowest_pitch: int
    note_s: float  # a typical note's length
    ring: float  # how long a note sounds, against the time to the next
    chord_chance: float


PLAYERS = {
    "piano": Player(program=0, lowest_pitch=55, note_s=0.5, ring=2.0, chord_chance=0.3),
    "strings": Player(program=48, lowest_pitch=55, note_s=1.6, ring=1.0, chord_chance=0.8),
    "flute": Player(program=73, lowest_pitch=62, note_s=0.5, ring=0.95, chord_chance=0.0),
    "harp": Player(program=46, lowest_pitch=55, note_s=0.3, ring=4.0, chord_chance=0.15),
}


def improvise(rng: Generator, player: Player, duration_s: float) -> Performance:
    key = player.lowest_pitch + int(rng.integers(5))

    def pitch(degree: int) -> int:
        return key + 12 * (degree // 7) + DORIAN[degree % 7]

    notes = []
    now_s, degree = rng.uniform(0, 1), 7
    while now_s < duration_s:
        count = int(rng.integers(3, 12))
        # Each gesture has a pace of its own, and hurries or lingers.
        pace = rng.normal(0, 0.4) + rng.normal(0, 0.4) * np.linspace(-1, 1, count)
        for gap_s in np.clip(player.note_s * rng.lognormal(pace, UNEVENNESS), 0.06, 5):
            degree = int(np.clip(degree + rng.choice([-3, -2, -1, -1, 1, 1, 2, 3]), 0, 14))
            below = (0, 5, 10) if rng.random() < player.chord_chance else (0,)
            velocity = int(rng.integers(55, 105))
            notes += [
                Note(now_s, gap_s * player.ring, 0, pitch(degree - steps), velocity)
                for steps in below
            ]
            now_s += gap_s
        now_s += rng.uniform(0.3, 3)
    return Performance({0: player.program}, notes)
