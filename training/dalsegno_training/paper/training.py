"""The paper's training: Adam at a fixed rate on weighted cross-entropy, in two stages.

`fitting.loop` is not used, because its schedule, weight decay, clipping and averaged weights are
no part of the paper's recipe.
"""

import math
import sys
import time
from dataclasses import dataclass
from pathlib import Path

import torch
from torch import Tensor
from torch.nn import functional

from dalsegno_training.networks.store import read_checkpoint, write_checkpoint
from dalsegno_training.paper.crops import Crops
from dalsegno_training.paper.network import PaperNetwork
from dalsegno_training.paper.tracks import Part, read_tracks

POSITIVE_WEIGHT = 100.0
EPOCHS = 60
CHECKS = 4
LONGEST_UNSAVED_S = 300


@dataclass(frozen=True)
class Recipe:
    learning_rate: float
    batch: int
    crop_steps: int
    seed: int = 0


def train(
    folder: Path, run: Path, budgets_s: dict[Part, float], recipe: Recipe, device: torch.device
) -> None:
    """Trains on each part in turn, leaving `<part>.pt` in `run`. A budget of 0 skips its part."""
    torch.manual_seed(recipe.seed)
    network = PaperNetwork().to(device)
    for convolution in (network.first, network.second):
        convolution.weight.data = convolution.weight.data.to(memory_format=torch.channels_last)
    run.mkdir(parents=True, exist_ok=True)
    for part, budget_s in budgets_s.items():
        if budget_s > 0:
            crops = Crops(read_tracks(folder, part), recipe.crop_steps, device)
            fit_stage(network, crops, recipe, budget_s, run / f"{part}.pt")


def fit_stage(
    network: PaperNetwork, crops: Crops, recipe: Recipe, budget_s: float, checkpoint: Path
) -> None:
    """Trains for 60 epochs or until the budget is spent, counting what an earlier run did."""
    optimiser = torch.optim.Adam(network.parameters(), recipe.learning_rate)
    progress = checkpoint.with_suffix(".progress")
    updates, spent_s = 0, 0.0
    if progress.exists():
        state = read_checkpoint(progress)
        network.load_state_dict(state["network"])
        optimiser.load_state_dict(state["optimiser"])
        optimiser.param_groups[0]["lr"] = recipe.learning_rate
        updates, spent_s = state["updates"], state["spent_s"]
        torch.manual_seed(recipe.seed + updates)
    epoch_updates = math.ceil(crops.steps / (recipe.batch * recipe.crop_steps))
    last_update = EPOCHS * epoch_updates

    network.train()
    while spent_s < budget_s and updates < last_update:
        began = time.monotonic() - spent_s
        until_s = min(budget_s, spent_s + min(budget_s / CHECKS, LONGEST_UNSAVED_S))
        losses = []
        while spent_s < until_s and updates < last_update:
            loss = batch_loss(network, *crops.draw(recipe.batch))
            optimiser.zero_grad()
            torch.autograd.backward(loss)
            optimiser.step()
            losses.append(loss.detach())
            updates, spent_s = updates + 1, time.monotonic() - began
        # Reading the loss waits for the queued work, which belongs in the time spent.
        mean_loss = float(torch.stack(losses).mean())
        spent_s = time.monotonic() - began
        print(
            f"{checkpoint}: {spent_s:.0f} s, update {updates}, epoch {updates / epoch_updates:.1f}"
            f", loss {mean_loss:.3f} (a constant scores {constant_loss(crops.boundary_share):.3f})",
            file=sys.stderr,
        )
        weights = {key: value.cpu().contiguous() for key, value in network.state_dict().items()}
        state = {"optimiser": optimiser.state_dict(), "updates": updates, "spent_s": spent_s}
        write_checkpoint(weights, checkpoint)
        write_checkpoint({"network": weights, **state}, progress)


def batch_loss(network: PaperNetwork, features: Tensor, targets: Tensor) -> Tensor:
    # The LSTM stays in FP32, for which every version of PyTorch has cuDNN's fast kernels.
    with torch.autocast(features.device.type, torch.bfloat16, enabled=features.is_cuda):
        maps = network.convolve(features)
    weights = 1 + (POSITIVE_WEIGHT - 1) * targets
    return functional.binary_cross_entropy_with_logits(
        network.recur(maps.float()), targets, weights
    )


def constant_loss(boundary_share: float) -> float:
    """The least loss of a network that ignores its input. One that stays here has not learnt."""
    masses = (POSITIVE_WEIGHT * boundary_share, 1 - boundary_share)
    return -sum(mass * math.log(mass / sum(masses)) for mass in masses if mass > 0)
