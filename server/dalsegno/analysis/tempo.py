"""The beat's length through a track: the network picks the level, periodicity the exact value."""

from functools import cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from dalsegno.analysis.features import STEPS_PER_S
from dalsegno.analysis.heads import COARSE, TEMPO_CLASSES_BPM
from dalsegno.analysis.hearing import RhythmEvidence, chance, class_chances
from dalsegno.analysis.viterbi import best_path
from dalsegno.arrays import Floats

TEMPOS_BPM = np.geomspace(42, 250, 120)
WINDOW_STEPS, HOP_STEPS = 256, 4 * COARSE
# How far the autocorrelation counts against the network's own guess.
PERIODICITY_WEIGHT = 4.0
# Where the network cannot tell a tempo from its half or double, game music is nearer this.
USUAL_BPM, UNUSUAL_COST = 125.0, 0.7
# The cost of drifting by an octave in small steps, and the most that any one change costs.
DRIFT_COST, CHANGE_COST = 40.0, 9.0
# Two tempos in one of these ratios are far more often the network's change of mind about which
# notes are the beat than the composer's about the tempo. Each hop pays for the rivals around it.
RIVAL_COSTS = {4 / 3: 4.0, 3 / 2: 4.0, 2: 8.0, 3: 8.0}
RIVAL_OCTAVES = 0.1
NEIGHBOURHOOD_HOPS = 120


def beat_periods(evidence: RhythmEvidence) -> Floats:
    """The beat's length in steps, at every step."""
    beat = chance(evidence.beat)
    hops = len(beat) // HOP_STEPS + 1
    guesses = class_chances(evidence.tempo)
    near = np.arange(hops)[:, None] * (HOP_STEPS // COARSE) + np.arange(-2, 2)
    guesses = guesses.take(near, axis=0, mode="clip").mean(axis=1) @ _spread()
    scores = np.log(guesses + 0.005) + PERIODICITY_WEIGHT * _periodicity(beat)
    scores -= UNUSUAL_COST * np.log2(TEMPOS_BPM / USUAL_BPM) ** 2
    moves = -np.minimum(DRIFT_COST * _octaves_apart(), CHANGE_COST)
    path = best_path(scores, moves)
    rivalry = _around(_rival_costs()[path])
    if rivalry[np.arange(hops), path].any():
        levels = best_path(scores - rivalry, moves)
        # That path may run just beside a true tempo to dodge its cost: it settles only the level.
        path = best_path(
            np.where(_octaves_apart()[levels] < 1.5 * RIVAL_OCTAVES, scores, -np.inf), moves
        )
    hop = np.minimum((np.arange(len(beat)) + HOP_STEPS // 2) // HOP_STEPS, hops - 1)
    return np.asarray(60 * STEPS_PER_S / TEMPOS_BPM[path[hop]])


def _around(rows: Floats) -> Floats:
    """Each row's mean with those in its neighbourhood."""
    sums = np.cumsum(np.vstack([rows[:1] * 0, rows]), axis=0)
    index = np.arange(len(rows))
    low, high = (np.clip(index + side * NEIGHBOURHOOD_HOPS, 0, len(rows)) for side in (-1, 1))
    return np.asarray((sums[high] - sums[low]) / (high - low)[:, None])


def _periodicity(beat: Floats) -> Floats:
    """(hops, tempos): the beat curve's autocorrelation at one period and at two."""
    padded = np.pad(beat, WINDOW_STEPS // 2)
    windows = sliding_window_view(padded, WINDOW_STEPS)[::HOP_STEPS]
    windows = (windows - windows.mean(axis=1, keepdims=True)) * np.hanning(WINDOW_STEPS) ** 0.5
    correlation = np.fft.irfft(np.abs(np.fft.rfft(windows, 2 * WINDOW_STEPS)) ** 2)
    correlation /= correlation[:, :1] + 0.1
    lags = 60 * STEPS_PER_S / TEMPOS_BPM * np.array([[1], [2]])
    whole, part = lags.astype(int), lags % 1
    between = correlation[:, whole] * (1 - part) + correlation[:, whole + 1] * part
    return np.asarray(between.mean(axis=1))


@cache
def _spread() -> Floats:
    """Interpolates from the network's tempo classes to the finer `TEMPOS_BPM`."""
    classes = np.eye(len(TEMPO_CLASSES_BPM))
    return np.array([np.interp(TEMPOS_BPM, TEMPO_CLASSES_BPM, row) for row in classes])


@cache
def _octaves_apart() -> Floats:
    return np.asarray(np.abs(np.log2(TEMPOS_BPM[:, None] / TEMPOS_BPM)))


def _rival_costs() -> Floats:
    costs = np.zeros_like(_octaves_apart())
    for ratio, cost in RIVAL_COSTS.items():
        costs[np.abs(_octaves_apart() - np.log2(ratio)) < RIVAL_OCTAVES] = cost
    return costs
