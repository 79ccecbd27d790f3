import numpy as np
import pytest

from dalsegno.analysis.features import BANDS, STEPS_PER_S, Features
from dalsegno_training.corpus.examples import make_example
from dalsegno_training.corpus.labels import unlabelled


@pytest.fixture
def example():
    """Eight bars of four, with a loud step on every twentieth, and a new section half way."""
    labels = unlabelled(np.arange(32) * 20 / STEPS_PER_S)
    labels["downbeat"][::4] = labels["phrase"][::8] = labels["section"][::16] = 1
    labels["phrase_weight"] = labels["section_weight"] = 1
    labels["section_label"] = np.arange(32) // 16
    bands = np.ones((640, BANDS), np.float32)
    bands[::20] = 4
    features = Features(0, 640 / STEPS_PER_S, bands, np.ones(640), np.zeros(1))
    return make_example(features, labels, None)
