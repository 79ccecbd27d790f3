"""How a version is played in time: tempo, swing, rubato, or no beat at all."""

import numpy as np
from numpy.random import Generator
from scipy.ndimage import gaussian_filter1d

from dalsegno.arrays import Floats
from dalsegno_training.corpus.labels import BeatLabels

# Time is laid out on sixteenth notes, so that swing and free time can move inside a beat.
PARTS = 4
SWING = np.array([4, 4, 2, 2]) / 12
TEMPO_RANGE_BPM = (56, 205)


def lay_out(labels: BeatLabels, beat_s: Floats, rng: Generator) -> Floats:
    """The time of every sixteenth, and of the end, given each beat's written length."""
    bpm = 60 / np.median(beat_s)
    # Game music is quicker than the ballads that most of the corpus is made of.
    faster = rng.normal(0.2 if bpm < 90 else 0.04, 0.15)
    beat_s = beat_s * bpm / np.clip(bpm * np.exp(faster), *TEMPO_RANGE_BPM)
    section = np.cumsum(labels["section"] == 1)
    if rng.random() < 0.1:
        changes = rng.normal(0, 0.15, section[-1] + 1) * (rng.random(section[-1] + 1) < 0.35)
        beat_s = beat_s * np.exp(np.clip(np.cumsum(changes), -0.3, 0.3))[section]
    if rng.random() < 0.18:
        beat_s = beat_s * _rubato(labels, rng)
    shape = SWING if rng.random() < 0.1 else np.full(PARTS, 1 / PARTS)
    parts_s = beat_s[:, None] * shape
    free = labels["pulse"] == 0
    spread = rng.uniform(0.7, 1.2)
    slower = np.exp(rng.uniform(-0.2, 1.5) + rng.normal(0, 0.35, (free.sum(), 1)))
    parts_s[free] *= slower * np.exp(rng.normal(0, spread, (free.sum(), PARTS)) - spread**2 / 2)
    lead_in_s = 0 if rng.random() < 0.5 else rng.uniform(0, 1.5)
    return np.cumsum(np.append(lead_in_s, parts_s))


def _rubato(labels: BeatLabels, rng: Generator) -> Floats:
    """A slow drift, a little unevenness, and a broadening into new phrases."""
    drift = gaussian_filter1d(rng.normal(size=len(labels)), rng.uniform(2, 12))
    drift *= rng.uniform(0.01, 0.06) / drift.std()
    ends = (labels["phrase"] == 1) * rng.uniform(0, 0.25) * rng.random(len(labels))
    broaden = np.convolve(ends, [0.2, 0.5, 1, 0], "full")[3:]
    return np.asarray(np.exp(drift + broaden + rng.normal(0, rng.uniform(0, 0.015), len(labels))))
