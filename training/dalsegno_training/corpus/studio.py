"""What happens to music between the players and the file: rooms, echoes, limiters, noise."""

import numpy as np
from numpy.random import Generator
from scipy.ndimage import uniform_filter1d
from scipy.signal import lfilter, oaconvolve

from dalsegno.analysis.features import RATE
from dalsegno.arrays import Floats

# Slow gains are worked out on blocks of this many frames.
BLOCK = 256


def produce(samples: Floats, rng: Generator) -> Floats:
    samples = samples[: len(samples) // BLOCK * BLOCK] / (samples.std() + 1e-9)
    if rng.random() < 0.7:
        samples = oaconvolve(samples, _room(rng))[: len(samples)]
    blocks = samples.reshape(-1, BLOCK)
    if rng.random() < 0.4:
        power = uniform_filter1d(np.mean(blocks**2, axis=1), rng.integers(4, 60))
        blocks *= (np.maximum(power, 0.05 * power.mean()) ** -rng.uniform(0.1, 0.35))[:, None]
    if rng.random() < 0.25:
        blocks *= _swell(len(blocks), rng.uniform(0.1, 0.5), rng)[:, None]
    if rng.random() < 0.2:
        fade = min(len(blocks), int(rng.uniform(2, 12) * RATE / BLOCK))
        blocks[-fade:] *= np.linspace(1, 0, fade)[:, None] ** 2
    samples = blocks.ravel() / (blocks.std() + 1e-9)
    if rng.random() < 0.25:
        samples = np.tanh(samples / rng.uniform(1, 4))
    if rng.random() < 0.2:
        samples += texture(len(samples), rng) * samples.std() * 10 ** rng.uniform(-2.2, -0.7)
    return np.asarray(samples, np.float32)


def texture(frames: int, rng: Generator) -> Floats:
    """Coloured noise of about unit level that swells and falls: wind, sea, a machine room."""
    radius, angle = 1 - 10 ** rng.uniform(-2.5, -0.3), 10 ** rng.uniform(-2.3, 0)
    poles = np.array([1, -2 * radius * np.cos(angle), radius**2], np.float32)
    noise = lfilter(np.ones(1, np.float32), poles, rng.standard_normal(frames, np.float32))
    swell = _swell(frames // BLOCK + 1, rng.uniform(0, 1), rng)
    return np.asarray(noise / noise.std() * np.repeat(swell, BLOCK)[:frames], np.float32)


def _swell(blocks: int, depth: float, rng: Generator) -> Floats:
    knots = rng.normal(0, depth, 2 + int(blocks * BLOCK / RATE / rng.uniform(1, 15)))
    return np.exp(np.interp(np.linspace(0, len(knots) - 1, blocks), np.arange(len(knots)), knots))


def _room(rng: Generator) -> Floats:
    """An impulse response, from a booth to a cathedral, sometimes with a slap of echo."""
    decay_s = np.exp(rng.uniform(np.log(0.3), np.log(4)))
    time_s = np.arange(int(decay_s * RATE)) / RATE
    tail = lfilter([1], [1, -rng.uniform(0, 0.85)], rng.normal(size=len(time_s)))
    tail *= 10 ** (-3 * time_s / decay_s) * (time_s > rng.uniform(0.005, 0.04))
    tail *= 10 ** rng.uniform(-0.8, 0.2) / np.linalg.norm(tail)
    tail[0] = 1
    if rng.random() < 0.15:
        tail[int(rng.uniform(0.08, min(0.5, decay_s - 0.01)) * RATE)] += rng.uniform(0.2, 0.5)
    return np.asarray(tail, np.float32)
