import math
from pathlib import Path

import numpy as np
import pytest
import torch

from dalsegno.errors import ModelError
from dalsegno_training.paper import training
from dalsegno_training.paper.crops import Crops
from dalsegno_training.paper.eager import run_eager
from dalsegno_training.paper.network import load_network
from dalsegno_training.paper.tracks import STEP_S, Track

CPU = torch.device("cpu")


def marked_track(steps: int, boundary_step: int, level: float = 0) -> Track:
    """Every feature is at `level`, and 3 higher on the boundary."""
    features = np.full((steps, 98), level, np.float16)
    features[boundary_step] += 3
    return Track("set", "piece", features, np.array([boundary_step * STEP_S]), steps * STEP_S)


def test_the_network_has_the_published_layers(network):
    convolutions = (9 * 32 + 32) + (9 * 32 * 64 + 64)
    lstm = sum(2 * 4 * 128 * (inputs + 128 + 2) for inputs in (98 * 64, 256))
    assert sum(weight.numel() for weight in network.parameters()) == convolutions + lstm + 257


def test_a_boundary_weighs_as_much_as_a_hundred_other_steps(network):
    features, targets = torch.randn(1, 4, 98), torch.tensor([[0.0, 1, 0, 0]])
    published = torch.nn.BCEWithLogitsLoss(pos_weight=torch.tensor(100.0))
    with torch.no_grad():
        loss = training.batch_loss(network, features, targets)
        torch.testing.assert_close(loss, published(network(features), targets))


def test_a_constant_guess_between_balanced_classes_scores_a_coin_toss():
    assert training.constant_loss(1 / 101) == pytest.approx(200 / 101 * math.log(2))


def test_crops_stay_inside_one_track_and_keep_their_targets():
    torch.manual_seed(0)
    crops = Crops([marked_track(12, 5, level=10), marked_track(5, 2, level=20)], 8, CPU)
    features, targets = crops.draw(200)
    rows = {tuple(row) for row in features[..., 0].tolist()}
    first = [10] * 5 + [13] + [10] * 6
    assert rows == {tuple(first[at : at + 8]) for at in range(5)} | {(20, 20, 23, 20, 20, 0, 0, 0)}
    assert torch.equal(targets == 1, features[..., 0] % 10 == 3)


def test_training_learns_a_plain_cue_and_carries_on_after_a_stop(tmp_path, monkeypatch):
    track = marked_track(8, 5)
    for part in ("pretrain", "finetune"):
        (tmp_path / part).mkdir()
        track.save(tmp_path / part / "track.npz")

    def updates_after(epochs: int) -> list[int]:
        monkeypatch.setattr(training, "EPOCHS", epochs)
        budgets_s = {"pretrain": math.inf, "finetune": math.inf}
        training.train(tmp_path, tmp_path, budgets_s, training.Recipe(1e-3, 1, 8), CPU)
        states = [torch.load(tmp_path / f"{part}.progress") for part in budgets_s]
        return [int(state["optimiser"]["state"][0]["step"]) for state in states]

    assert updates_after(2) == [2, 2]
    pretrained = (tmp_path / "pretrain.pt").stat().st_mtime_ns
    assert updates_after(2) == [2, 2]
    assert (tmp_path / "pretrain.pt").stat().st_mtime_ns == pretrained
    assert updates_after(10) == [10, 10]
    [logits] = run_eager(load_network(tmp_path / "finetune.pt", CPU), [track.features])
    assert logits.argmax() == 5


class Touch:
    """Makes a file when it is unpickled."""

    def __init__(self, path: Path) -> None:
        self.path = path

    def __reduce__(self):
        return Path.touch, (self.path,)


def test_a_checkpoint_is_never_run_as_code(tmp_path):
    torch.save({"extra": Touch(tmp_path / "ran")}, tmp_path / "a.pt")
    with pytest.raises(ModelError, match=r"a\.pt: not a state dict"):
        load_network(tmp_path / "a.pt", CPU)
    assert not (tmp_path / "ran").exists()
