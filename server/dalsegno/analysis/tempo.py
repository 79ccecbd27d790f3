"""The beat's length through a track: the network picks the level, periodicity the exact value."""

from functools import cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from dalsegno.analysis.features import STEPS_PER_S
from dalsegno.analysis.heads import COARSE, TEMPO_CLASSES_BPM
from dalsegno.analysis.hearing import RhythmEvidence, chance
from dalsegno.analysis.viterbi import best_path
from dalsegno.arrays import Floats

TEMPOS_BPM = np.geomspace(42, 250, 120)
WINDOW_STEPS, HOP_STEPS = 256, 4 * COARSE
# How far the autocorrelation counts against the network's own guess.
PERIODICITY_WEIGHT = 4.0
# How far the guess for the minutes around counts: it holds a track at one metrical level.
NEIGHBOURHOOD_WEIGHT, NEIGHBOURHOOD_HOPS = 0.5, 121
# The cost of drifting by an octave in small steps, and the most that any one change costs.
DRIFT_COST, CHANGE_COST = 40.0, 9.0
# A change by one of these ratios is far more often the network's change of mind about which notes
# are the beat than the composer's about the tempo.
RELATED_COSTS = {4 / 3: 25.0, 3 / 2: 25.0, 2: 60.0, 3: 60.0}


def beat_periods(evidence: RhythmEvidence) -> Floats:
    """The beat's length in steps, at every step."""
    beat = chance(evidence.beat)
    hops = len(beat) // HOP_STEPS + 1
    guesses = np.exp(evidence.tempo - evidence.tempo.max(axis=1, keepdims=True))
    guesses /= guesses.sum(axis=1, keepdims=True)
    near = np.arange(hops)[:, None] * (HOP_STEPS // COARSE) + np.arange(-2, 2)
    guesses = guesses[np.clip(near, 0, len(guesses) - 1)].mean(axis=1) @ _spread()
    sums = np.cumsum(np.vstack([guesses[:1] * 0, guesses]), axis=0)
    low, high = (np.clip(np.arange(hops) + side * NEIGHBOURHOOD_HOPS, 0, hops) for side in (-1, 1))
    around = (sums[high] - sums[low]) / (high - low)[:, None]
    scores = np.log(guesses + 0.005) + NEIGHBOURHOOD_WEIGHT * np.log(around + 0.01)
    scores += PERIODICITY_WEIGHT * _periodicity(beat)
    bpm = TEMPOS_BPM[best_path(scores, _moves())]
    hop = np.minimum((np.arange(len(beat)) + HOP_STEPS // 2) // HOP_STEPS, hops - 1)
    return np.asarray(60 * STEPS_PER_S / bpm[hop])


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
def _moves() -> Floats:
    octaves = np.abs(np.log2(TEMPOS_BPM[:, None] / TEMPOS_BPM))
    costs = np.minimum(DRIFT_COST * octaves, CHANGE_COST)
    for ratio, cost in RELATED_COSTS.items():
        costs[np.abs(octaves - np.log2(ratio)) < 0.07] = cost
    return np.asarray(-costs)
