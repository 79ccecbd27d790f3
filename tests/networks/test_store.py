import numpy as np
import pytest
import torch

from dalsegno.errors import ModelError
from dalsegno_training.networks.store import NETWORKS, WEIGHTS_FILE, load_networks, save_networks


@pytest.fixture
def saved(tmp_path):
    torch.manual_seed(0)
    networks = {name: build() for name, build in NETWORKS.items()}
    save_networks(networks, tmp_path)
    return networks


def test_weights_survive_a_round_trip_to_half_precision(tmp_path, saved):
    loaded = load_networks(tmp_path)
    for name, network in saved.items():
        torch.testing.assert_close(
            loaded[name].state_dict(), network.state_dict(), rtol=2**-11, atol=1e-7
        )
        assert not loaded[name].training


@pytest.mark.usefixtures("saved")
@pytest.mark.parametrize(
    "damage",
    [
        pytest.param(lambda path: path.unlink(), id="missing"),
        pytest.param(lambda path: path.write_bytes(b""), id="empty"),
        pytest.param(lambda path: path.write_bytes(path.read_bytes()[:9999]), id="cut"),
        pytest.param(lambda path: path.write_text("not weights"), id="text"),
        pytest.param(lambda path: np.savez(path, other=np.zeros(3)), id="other-arrays"),
    ],
)
def test_weights_that_cannot_be_read_are_named(tmp_path, damage):
    damage(tmp_path / WEIGHTS_FILE)
    with pytest.raises(ModelError, match=r"weights\.npz: cannot be read"):
        load_networks(tmp_path)
