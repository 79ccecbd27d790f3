"""Runs a model's networks in torch, on a GPU where there is one."""

from pathlib import Path

import torch

from dalsegno.arrays import Floats
from dalsegno.model import PORTS, Network
from dalsegno_training.networks.store import best_device, load_networks


def open_network(folder: Path, name: str) -> Network:
    device = best_device()
    network = load_networks(folder)[name].to(device)
    outputs = len(PORTS[name][1])

    def run(*arrays: Floats) -> list[Floats]:
        # TF32 convolutions are on by default, and would move the results by a part in a thousand.
        with torch.inference_mode(), torch.backends.cudnn.flags(enabled=True, allow_tf32=False):
            results = network(*(torch.tensor(array, device=device) for array in arrays))
        return [result.cpu().numpy() for result in results[:outputs]]

    return run
