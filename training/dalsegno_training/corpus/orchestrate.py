"""Other instruments for a piece, so that the networks learn music and not a soundfont."""

import numpy as np
from numpy.random import Generator

from dalsegno_training.corpus.labels import BeatLabels
from dalsegno_training.corpus.score import DRUMS, NOTE, Table

# General MIDI programs for the bass, and for everything above it.
ENSEMBLES = {
    "orchestra": (
        [42, 43, 45, 48, 49, 57, 58, 70],
        [8, 11, 40, 41, 44, 45, 46, 48, 48, 49, 49, 50, 52, 53, 56, 60, 60, 61, 68, 69, 71, 73, 75],
    ),
    "chamber": ([0, 24, 32, 42, 46], [0, 0, 4, 6, 10, 12, 15, 19, 21, 24, 25, 46, 73, 74, 107]),
    "electronic": (
        [38, 39, 80, 81, 87],
        [4, 5, 50, 51, 54, 62, 63, 80, 80, 81, 81, *range(82, 104)],
    ),
    "rock": ([33, 34, 35, 36], [16, 18, 27, 28, 29, 29, 30, 30, 30, 48, 81]),
    "any": (list(range(32, 40)), list(range(112))),
    "pads": ([43, 49, 89, 95], [14, 19, 49, 52, 53, 76, *range(88, 104), 119, 122]),
}
ENSEMBLE_SHARES = (0.33, 0.15, 0.22, 0.13, 0.15, 0.02)
WITHOUT_KIT = {"orchestra": 0.8, "chamber": 0.85, "pads": 0.8}
KITS = (0, 0, 8, 16, 24, 25, 32, 40, 48)
KICK, SNARE, CRASH = 36, 38, 49
BASS_CHANNEL = 15
# Each drum's chance of a stroke on the sixteenths of two beats.
GROOVE = {
    KICK: (1, 0.03, 0.2, 0.15, 0.3, 0.03, 0.35, 0.1),
    SNARE: (0, 0.02, 0.05, 0.1, 0.85, 0.03, 0.08, 0.12),
    42: (0.85, 0.25, 0.85, 0.25, 0.85, 0.25, 0.85, 0.25),
}


def orchestrate(notes: Table, labels: BeatLabels, rng: Generator) -> Table:
    """Notes, timed in beats, with new instruments, key, balance and layers."""
    notes = _split_hands(notes, rng)
    is_band = len(np.unique(notes["channel"])) > 4
    free = labels["pulse"].mean() == 0
    name = str(rng.choice(list(ENSEMBLES), p=ENSEMBLE_SHARES))
    name = "pads" if free and rng.random() < 0.5 else name
    keep_instruments = not free and rng.random() < (0.4 if is_band else 0.15)
    if rng.random() < (0.1 if keep_instruments else WITHOUT_KIT.get(name, 0.1)):
        notes = notes[notes["channel"] != DRUMS]
    elif DRUMS not in notes["channel"] and not keep_instruments:
        notes = np.concatenate([notes, _drum_part(labels, rng)])
    beat = np.clip(np.round(notes["start"]).astype(int), 0, len(labels) - 1)
    section = np.cumsum(labels["section"] == 1)[beat]
    sections = section.max(initial=0) + 1
    # Repeats in real music come back with players added, taken away or changed.
    resting, swapping = rng.choice([0, 0.15, 0.3], p=[0.6, 0.25, 0.15]), rng.choice([0, 0, 0, 0.25])
    heard = (notes["channel"] != DRUMS) | (labels["pulse"][beat] > 0)
    for channel in np.unique(notes["channel"]):
        part = notes["channel"] == channel
        if not keep_instruments:
            low = np.median(notes["pitch"][part]) < 48
            choices = KITS if channel == DRUMS else ENSEMBLES[name][0 if low else 1]
            programs = rng.choice(choices, sections)
            programs[rng.random(sections) >= swapping] = programs[0]
            notes["program"][part] = programs[section[part]]
        if is_band or channel in (DRUMS, BASS_CHANNEL):
            heard[part] &= (rng.random(sections) >= resting)[section[part]]
        gain = rng.uniform(0.7, 1.15) * rng.normal(1, rng.choice([0, 0.1]), part.sum())
        notes["velocity"][part] = np.clip(notes["velocity"][part] * gain, 1, 127)
    keys = rng.integers(-5, 6) + rng.integers(-3, 6, sections) * (rng.random(sections) < 0.03)
    notes["pitch"] = np.clip(notes["pitch"] + keys[section] * (notes["channel"] != DRUMS), 0, 127)
    if free:
        heard &= rng.random(len(notes)) < rng.choice([0.1, 0.4, 1])
        notes["end"] += rng.choice([0, 0, 2, 8])
    return np.asarray(notes[heard])


def _split_hands(notes: Table, rng: Generator) -> Table:
    """Give the low notes of a piano piece to a bass of their own."""
    if len(np.unique(notes["channel"])) <= 4 and rng.random() < 0.7:
        low = (notes["pitch"] < np.percentile(notes["pitch"], 18)) & (notes["channel"] != DRUMS)
        notes["channel"][low] = BASS_CHANNEL
        notes["pitch"][low] -= 12 * (rng.random() < 0.5)
    return notes


def _drum_part(labels: BeatLabels, rng: Generator) -> Table:
    """A groove for each kind of section, with fills and cymbals at some of the joins."""
    grooves: dict[int, list[list[tuple[float, int]]]] = {}
    joins = rng.choice([0, 0.4, 0.8])
    strokes, place = [], 0
    for beat, row in enumerate(labels):
        place = 0 if row["downbeat"] else place + 1
        if row["section_label"] not in grooves:
            grooves[row["section_label"]] = _groove(rng)
        now = list(grooves[row["section_label"]][place % 4])
        if rng.random() < joins * row["section"]:
            now.append((0, CRASH))
        if beat + 1 < len(labels) and rng.random() < joins * labels["section"][beat + 1]:
            now = [(part / 4, int(rng.choice([SNARE, 43, 45, 48]))) for part in range(4)]
        strokes += [(beat + at, beat + at + 0.2, DRUMS, drum, 95 - 60 * at, 0) for at, drum in now]
    return np.array(strokes, NOTE)


def _groove(rng: Generator) -> list[list[tuple[float, int]]]:
    beats: list[list[tuple[float, int]]] = [[], [], [], []]
    for drum, chances in GROOVE.items():
        if rng.random() < 0.85:
            for sixteenth in np.flatnonzero(rng.random(16) < np.tile(chances, 2)):
                beats[sixteenth // 4].append((sixteenth % 4 / 4, drum))
    return beats
