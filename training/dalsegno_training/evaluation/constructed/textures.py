"""Synthesised sound with no pulse. Each function gives mono samples at an arbitrary level."""

import numpy as np
from numpy.random import Generator
from scipy import signal
from scipy.interpolate import PchipInterpolator

from dalsegno.arrays import Floats
from dalsegno_training.evaluation.reference_audio import RATE

PENTATONIC = np.array([0, 2, 4, 7, 9, 12, 14, 16])
# The modes of a free bar, which is what a wind chime's tube is.
CHIME_PARTIALS = (1.0, 2.756, 5.404)


def drone(rng: Generator, frames: int) -> Floats:
    """One low note whose partials come and go."""
    root_hz = rng.uniform(40, 160)
    sound = np.zeros(frames)
    for partial in range(1, 13):
        sound += _sine(root_hz * partial, frames) * _wander(rng, frames, 6.0) / partial
    return sound


def pad(rng: Generator, frames: int) -> Floats:
    """Detuned notes that swell and overlap at random."""
    root_hz = rng.uniform(100, 220)
    sound = np.zeros(frames)
    for start in rng.integers(0, frames - 2 * RATE, frames // RATE // 2):
        length = min(int(rng.uniform(6, 18) * RATE), frames - start)
        hz = root_hz * 2 ** (rng.choice(PENTATONIC) / 12)
        tone = sum(_sine(hz * n * rng.normal(1, 0.002), length) / n for n in (1, 1, 2, 3, 4, 5))
        sound[start : start + length] += tone * np.hanning(length)
    return sound


def noise(rng: Generator, frames: int) -> Floats:
    """Steady, and anywhere from white to brown."""
    return _coloured(rng, frames, rng.uniform(0, 2))


def wind(rng: Generator, frames: int) -> Floats:
    """Gusts, whose higher bands sound only when they are strong."""
    gusts = _wander(rng, frames, 2.5)
    low_hz = rng.uniform(120, 300)
    sound = np.zeros(frames)
    for octave in range(4):
        band = _band(rng.standard_normal(frames), low_hz * 2**octave, low_hz * 2**octave * 1.4)
        sound += band * gusts ** (octave + 1)
    return sound


def rain(rng: Generator, frames: int) -> Floats:
    """Drops at random times over a hiss."""
    drops = (rng.random(frames) < rng.uniform(4, 60) / RATE) * rng.lognormal(0, 0.8, frames)
    splash = rng.standard_normal(600) * np.exp(-np.arange(600) / rng.uniform(30, 150))
    hiss = _coloured(rng, frames, 0.7) * rng.uniform(0.05, 0.3)
    return _band(signal.oaconvolve(drops, splash)[:frames] + hiss, 400, 9000)


def sea(rng: Generator, frames: int) -> Floats:
    """Waves 4 to 12 s apart that break quickly and draw back slowly."""
    swell = np.full(frames, 0.08)
    start = 0
    while start < frames:
        age = np.arange(frames - start) / RATE / rng.uniform(0.5, 1.4)
        swell[start:] += rng.uniform(0.4, 1) * age**2 * np.exp(-age)
        start += int(rng.uniform(4, 12) * RATE)
    rumble, spray = _coloured(rng, frames, 1.6), _coloured(rng, frames, 0.4)
    return np.asarray(rumble * swell + spray * swell**2)


def chimes(rng: Generator, frames: int) -> Floats:
    """Clear, pitched attacks at random times: everything that a beat has but the regularity."""
    root_hz = rng.uniform(350, 700)
    sound = np.zeros(frames)
    for start in rng.integers(0, frames, int(frames / RATE * rng.uniform(0.7, 3))):
        length = min(4 * RATE, frames - start)
        hz, strength = root_hz * 2 ** (rng.choice(PENTATONIC) / 12), rng.uniform(0.2, 1)
        for ratio in CHIME_PARTIALS:
            decay = np.exp(-np.arange(length) / RATE * 1.8 * ratio)
            sound[start : start + length] += strength / ratio * decay * _sine(hz * ratio, length)
    return sound


def _sine(hz: float, frames: int) -> Floats:
    return np.asarray(np.sin(2 * np.pi * hz / RATE * np.arange(frames)))


def _wander(rng: Generator, frames: int, mean_gap_s: float) -> Floats:
    """A smooth gain from 0.1 to 1. Its turning points are uneven, or they would be a pulse."""
    turns = np.cumsum(rng.uniform(0.3, 1.7, int(frames / RATE / mean_gap_s) + 3))
    turns = (turns - turns[0]) / (turns[-1] - turns[0]) * frames
    return np.asarray(PchipInterpolator(turns, rng.uniform(0.1, 1, len(turns)))(np.arange(frames)))


def _coloured(rng: Generator, frames: int, exponent: float) -> Floats:
    """Noise of unit variance whose power falls as frequency to the `exponent`, above 30 Hz."""
    hz = np.maximum(np.fft.rfftfreq(frames, 1 / RATE), 30)
    sound = np.fft.irfft(np.fft.rfft(rng.standard_normal(frames)) / hz ** (exponent / 2), frames)
    return np.asarray(sound / sound.std())


def _band(sound: Floats, low_hz: float, high_hz: float) -> Floats:
    sections = signal.butter(2, (low_hz, high_hz), "bandpass", fs=RATE, output="sos")
    return np.asarray(signal.sosfilt(sections, sound))
