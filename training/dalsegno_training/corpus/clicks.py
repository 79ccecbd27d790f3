"""Audio of clicks alone: a metronome, which has bars, and rain, which has none."""

import numpy as np
from numpy.random import Generator
from scipy.signal import oaconvolve

from dalsegno.analysis.features import RATE
from dalsegno.arrays import Floats
from dalsegno_training.corpus.labels import BeatLabels, unlabelled


def metronome(rng: Generator) -> tuple[Floats, BeatLabels]:
    """The first beat of each bar is louder, or at another pitch, or both."""
    period_s, metre = 60 / rng.uniform(55, 205), rng.choice([2, 3, 3, 4, 4, 4, 4, 5, 6, 7])
    lead_in_s = rng.choice([0, rng.uniform(0, 0.1)])
    labels = unlabelled(np.arange(lead_in_s, rng.uniform(20, 60), period_s))
    labels["downbeat"] = (
        np.arange(len(labels)) + rng.integers(metre) * (rng.random() < 0.3)
    ) % metre == 0
    labels["section_weight"] = 0.3
    hz, decay_s, noise = _timbre(rng)
    pitch = rng.choice([1, 1.25, 1.5, 2, 0.7])
    gain = rng.uniform(1 if pitch > 1 else 1.5, 3)
    frames = int((labels["time_s"][-1] + period_s) * RATE)
    sounds = [_click(hz, decay_s, noise, rng), gain * _click(hz * pitch, decay_s, noise, rng)]
    samples = np.zeros(frames)
    for accented, sound in enumerate(sounds):
        samples += _strike(labels["time_s"][labels["downbeat"] == accented], 1, sound, frames)
    return samples.astype(np.float32), labels


def rain(rng: Generator) -> tuple[Floats, BeatLabels]:
    """Drops of a few timbres at random times, over a hiss."""
    duration_s = rng.uniform(25, 50)
    labels = unlabelled(np.arange(0, duration_s, 0.5))
    labels["pulse"] = 0
    frames = int(duration_s * RATE)
    samples = rng.normal(0, 10 ** rng.uniform(-3.5, -1), frames)
    for _ in range(rng.integers(1, 6)):
        times_s = rng.uniform(0, duration_s - 0.01, int(duration_s * 10 ** rng.uniform(-0.5, 1.2)))
        gains = rng.lognormal(0, 0.6, len(times_s))
        samples += _strike(times_s, gains, _click(*_timbre(rng), rng), frames)
    return samples.astype(np.float32), labels


def _timbre(rng: Generator) -> tuple[float, float, float]:
    """A pitch in hertz, a decay in seconds, and how much noise goes with it."""
    return 10 ** rng.uniform(2.5, 3.5), 10 ** rng.uniform(-2.7, -1.3), rng.choice([0, 0, 0.3])


def _click(hz: float, decay_s: float, noise: float, rng: Generator) -> Floats:
    time_s = np.arange(int(rng.uniform(2, 7) * decay_s * RATE)) / RATE
    tone = np.sin(2 * np.pi * hz * time_s) + rng.normal(0, noise, len(time_s))
    return np.asarray(tone * np.exp(-time_s / decay_s))


def _strike(times_s: Floats, gains: Floats | float, sound: Floats, frames: int) -> Floats:
    impulses = np.zeros(frames)
    impulses[(times_s * RATE).astype(int)] = gains
    return np.asarray(oaconvolve(impulses, sound)[:frames])
