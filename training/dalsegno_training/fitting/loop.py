"""The training loop: a budget of time, checkpoints, and carrying on after a stop."""

import math
import sys
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor, nn
from torch.optim.swa_utils import AveragedModel, get_ema_multi_avg_fn

from dalsegno_training.networks.store import read_checkpoint, write_checkpoint

WARM_UP_SHARE = 0.03
WEIGHT_DECAY = 0.05
# The weights that are kept average over about this many steps.
AVERAGED_STEPS = 100
CHECKS = 10
LONGEST_UNSAVED_S = 300


class Task(Protocol):
    def refresh(self) -> None:
        """Takes in the examples that have been rendered since the last call."""

    def loss(self, network: nn.Module, rng: Generator) -> Tensor:
        """The loss on one random batch."""

    def validate(self, network: nn.Module) -> dict[str, float]:
        """Figures on the validation split."""


@dataclass(frozen=True)
class Budget:
    minutes: float
    seed: int = 0
    learning_rate: float = 3e-3  # at its peak
    bfloat16: bool = False  # half as fast again where the processor has it, slower elsewhere


def fit(network: nn.Module, task: Task, checkpoint: Path, budget: Budget) -> None:
    """Trains until the budget is spent, counting what `checkpoint` already holds."""
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=WEIGHT_DECAY, fused=True)
    blend = get_ema_multi_avg_fn(1 - 1 / AVERAGED_STEPS)  # type: ignore[no-untyped-call]
    average = AveragedModel(network, multi_avg_fn=blend, use_buffers=True)
    steps, spent_s, budget_s = 0, 0.0, budget.minutes * 60
    device = next(network.parameters()).device.type
    if checkpoint.exists():
        state = read_checkpoint(checkpoint)
        network.load_state_dict(state["network"])
        average.module.load_state_dict(state["average"])
        average.n_averaged.fill_(1)
        optimiser.load_state_dict(state["optimiser"])
        steps, spent_s = state["steps"], state["spent_s"]
    rng = np.random.default_rng([budget.seed, steps])
    torch.manual_seed(int(rng.integers(2**31)))

    while spent_s < budget_s:
        task.refresh()
        network.train()
        began = time.monotonic() - spent_s
        until_s = min(budget_s, spent_s + min(budget_s / CHECKS, LONGEST_UNSAVED_S))
        losses = []
        while spent_s < until_s:
            optimiser.param_groups[0]["lr"] = budget.learning_rate * _schedule(spent_s / budget_s)
            with torch.autocast(device, torch.bfloat16, enabled=budget.bfloat16):
                loss = task.loss(network, rng)
            optimiser.zero_grad()
            torch.autograd.backward(loss)
            nn.utils.clip_grad_norm_(network.parameters(), 1.0)
            optimiser.step()
            average.update_parameters(network)
            losses.append(loss.detach())
            spent_s = time.monotonic() - began
        steps += len(losses)
        with torch.no_grad():
            figures = {"loss": torch.stack(losses).mean(), **task.validate(average.module.eval())}
        report = "  ".join(f"{name} {value:.3f}" for name, value in figures.items())
        print(f"{checkpoint.stem}: {spent_s:.0f} s, step {steps}  {report}", file=sys.stderr)
        state = {
            "network": network.state_dict(),
            "average": average.module.state_dict(),
            "optimiser": optimiser.state_dict(),
            "steps": steps,
            "spent_s": spent_s,
        }
        write_checkpoint(state, checkpoint)


def _schedule(progress: float) -> float:
    return min(0.02 + progress / WARM_UP_SHARE, 0.5 + 0.5 * math.cos(math.pi * progress))
