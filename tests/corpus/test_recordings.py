import numpy as np
import pytest

from dalsegno.analysis.features import BANDS, RATE, STEPS_PER_S, Features, extract
from dalsegno.model import load_model
from dalsegno_training.corpus.labels import unlabelled
from dalsegno_training.corpus.recordings import label_features, vary


def test_a_recording_with_a_steady_beat_is_labelled_with_its_own_bars(piece):
    features = extract([piece.samples], piece.sample_rate)
    _, labels = label_features(features, load_model())
    sure = labels[labels["rhythm_weight"] > 0]
    bars_s = sure["time_s"][sure["downbeat"] == 1]
    assert len(bars_s) > 0.8 * len(piece.bars_s)
    assert np.abs(bars_s[:, None] - piece.bars_s).min(axis=1).max() < 0.03


@pytest.mark.parametrize("level", [0, 0.1], ids=["silence", "noise"])
def test_a_recording_with_no_beat_is_left_out(level):
    samples = level * np.random.default_rng(0).standard_normal((40 * RATE, 1), np.float32)
    assert label_features(extract([samples], RATE), load_model()) is None


@pytest.mark.parametrize("seed", range(3))
def test_a_change_of_speed_moves_features_and_labels_together(seed):
    # Each step's level says where it came from.
    bands = np.repeat(np.arange(400, dtype=np.float32)[:, None] / 50, BANDS, axis=1)
    features = Features(0, 400 / STEPS_PER_S, bands, np.ones(400), np.zeros(1))
    source_steps = np.arange(20, 380, 20)
    example = vary(features, unlabelled(source_steps / STEPS_PER_S), np.random.default_rng(seed))
    steps = np.round(example.labels["time_s"] * STEPS_PER_S).astype(int)
    assert steps[-1] != source_steps[-1]
    assert example.bands[steps, 0] / 28 * 50 == pytest.approx(source_steps, abs=2)
