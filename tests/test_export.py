import shutil

import numpy as np
import pytest
import torch

from dalsegno.analysis.features import BANDS, extract
from dalsegno.analysis.heads import COARSE
from dalsegno.analysis.pulses import SLOTS
from dalsegno.errors import ModelError
from dalsegno.model import SHIPPED, load_model
from dalsegno_training.export import export_difference, export_model
from dalsegno_training.networks.store import load_networks


@pytest.fixture(scope="module")
def bands(piece):
    return extract([piece.samples], piece.sample_rate).bands


@pytest.mark.parametrize("name", ["rhythm", "structure"])
@pytest.mark.parametrize("length", [1, 2, 33, 257])
def test_the_shipped_networks_agree_with_torch_on_music_of_any_length(bands, name, length):
    inputs = {
        "rhythm": [np.resize(bands, (1, length * COARSE, BANDS))],
        "structure": [
            np.resize(bands[::5], (1, length, SLOTS, BANDS)),
            np.full((1, length), 0.46, np.float32),
        ],
    }[name]
    onnx, reference = (getattr(load_model(backend=b), name)(*inputs) for b in ("onnx", "torch"))
    for result, wanted in zip(onnx, reference, strict=True):
        np.testing.assert_allclose(result, wanted, rtol=0, atol=1e-4, equal_nan=False)


def test_the_shipped_networks_take_under_five_megabytes():
    assert 0 < sum(path.stat().st_size for path in SHIPPED.glob("*.onnx")) < 5_000_000


def test_the_check_of_an_export_notices_weights_that_are_a_little_off():
    network = load_networks(SHIPPED)["rhythm"]
    assert export_difference(network, SHIPPED, "rhythm") < 1e-4
    with torch.no_grad():
        for weight in network.parameters():
            weight *= 1.001
    assert export_difference(network, SHIPPED, "rhythm") > 1e-4


def test_a_run_with_no_checkpoint_is_refused_and_the_old_model_is_kept(tmp_path):
    folder = shutil.copytree(SHIPPED, tmp_path / "model")
    with pytest.raises(ModelError, match=r"rhythm\.pt: no such checkpoint"):
        export_model(tmp_path, tmp_path, folder, "new")
    assert load_model(folder).identity == load_model().identity
