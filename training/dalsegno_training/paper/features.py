"""The paper's input: 13 MFCC, 84 constant-Q magnitudes and the onset envelope, z-scored."""

import librosa
import numpy as np

from dalsegno.arrays import Floats
from dalsegno_training.paper.tracks import HOP, RATE

WINDOW = 2048
MFCCS = 13
CQT_BINS = 84
# A feature that moves less than this over a track is constant, and scores 0 throughout.
LEAST_DEVIATION = 1e-8


def extract(samples: Floats) -> Floats:
    """(steps, 98) in float16, from mono samples at 22,050 Hz."""
    # librosa would compute this same spectrogram twice, for the MFCC and for the onsets.
    mel = librosa.feature.melspectrogram(y=samples, sr=RATE, n_fft=WINDOW, hop_length=HOP)
    mel_db = librosa.power_to_db(mel)
    rows = [
        librosa.feature.mfcc(S=mel_db, n_mfcc=MFCCS),
        np.abs(librosa.cqt(samples, sr=RATE, hop_length=HOP, n_bins=CQT_BINS)),
        librosa.onset.onset_strength(S=mel_db, sr=RATE, n_fft=WINDOW, hop_length=HOP)[None],
    ]
    features = np.vstack([row[:, : mel.shape[1]] for row in rows], dtype=np.float64).T
    deviation = np.maximum(features.std(axis=0), LEAST_DEVIATION)
    return np.ascontiguousarray((features - features.mean(axis=0)) / deviation, np.float16)
