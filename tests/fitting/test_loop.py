import numpy as np
import pytest
import torch
from torch import nn

from dalsegno.errors import DalsegnoError
from dalsegno_training.fitting.loop import Budget, fit


class Tripling:
    """The smallest real task: learn to multiply by three."""

    learning_rate = 0.01

    def __init__(self, interrupt_after=None):
        self.batches, self.interrupt_after = 0, interrupt_after

    def refresh(self):
        if self.interrupt_after is not None and self.batches >= self.interrupt_after:
            raise KeyboardInterrupt

    def loss(self, network, rng):
        self.batches += 1
        inputs = torch.from_numpy(rng.standard_normal((8, 1), np.float32))
        return (network(inputs) - 3 * inputs).square().mean()

    def validate(self, network):
        return {"weight": network.weight.item()}


def starting_at(weight):
    network = nn.Linear(1, 1, bias=False)
    nn.init.constant_(network.weight, weight)
    return network


def test_an_interrupted_run_carries_on_from_its_checkpoint_until_the_budget_is_spent(tmp_path):
    checkpoint = tmp_path / "a.pt"
    first, second, third = Tripling(interrupt_after=1), Tripling(), Tripling()
    with pytest.raises(KeyboardInterrupt):
        fit(starting_at(0), first, checkpoint, Budget(minutes=0.01))
    # A slow machine may have spent any amount on its first step.
    budget = Budget(torch.load(checkpoint)["spent_s"] / 60 + 0.004)

    resumed = starting_at(-1e6)
    fit(resumed, second, checkpoint, budget)
    assert second.batches > 0
    assert torch.load(checkpoint)["steps"] == first.batches + second.batches
    assert 0 < resumed.weight.item() < 3.5

    finished = starting_at(-1e6)
    fit(finished, third, checkpoint, budget)
    assert (third.batches, finished.weight.item()) == (0, resumed.weight.item())


def test_a_damaged_checkpoint_is_named(tmp_path):
    (tmp_path / "a.pt").write_text("not a checkpoint")
    with pytest.raises(DalsegnoError, match=r"a\.pt"):
        fit(starting_at(0), Tripling(), tmp_path / "a.pt", Budget(minutes=0.001))
