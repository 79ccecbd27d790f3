"""Trains one of the two networks, leaving its checkpoint in a run's folder."""

from collections.abc import Callable
from pathlib import Path

import torch
from torch import nn

from dalsegno_training.fitting.loop import Budget, Task, fit
from dalsegno_training.fitting.rhythm import RhythmTask
from dalsegno_training.fitting.structure import StructureTask
from dalsegno_training.networks.store import NETWORKS, best_device, load_networks

TASKS: dict[str, Callable[[Path, torch.device], Task]] = {
    "rhythm": RhythmTask,
    "structure": StructureTask,
}


def train_network(
    name: str, cache: Path, run: Path, budget: Budget, start_from: Path | None = None
) -> None:
    """`start_from` is a model's folder; without it, the network starts from nothing."""
    torch.manual_seed(budget.seed)
    torch.set_float32_matmul_precision("high")
    device = best_device()
    network: nn.Module = load_networks(start_from)[name] if start_from else NETWORKS[name]()
    run.mkdir(parents=True, exist_ok=True)
    fit(network.to(device), TASKS[name](cache, device), run / f"{name}.pt", budget)
