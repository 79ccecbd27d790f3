"""The networks' weights as plain arrays, a form that can hold no code."""

from collections.abc import Callable
from pathlib import Path
from pickle import UnpicklingError
from typing import Any
from zipfile import BadZipFile

import numpy as np
import torch
from torch import nn

from dalsegno.errors import ModelError
from dalsegno.model import WEIGHTS_FILE
from dalsegno_training.networks.rhythm import RhythmNetwork
from dalsegno_training.networks.structure import StructureNetwork
from dalsegno_training.resumable import open_whole

NETWORKS: dict[str, Callable[[], nn.Module]] = {
    "rhythm": RhythmNetwork,
    "structure": StructureNetwork,
}


def best_device() -> torch.device:
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


def write_checkpoint(state: dict[str, Any], path: Path) -> None:
    with open_whole(path) as file:
        torch.save(state, file)


def read_checkpoint(path: Path) -> dict[str, Any]:
    try:
        return dict(torch.load(path, "cpu", weights_only=True))
    except (OSError, EOFError, RuntimeError, UnpicklingError) as error:
        raise ModelError(
            f"{path}: not a checkpoint, or damaged. Delete it to start again."
        ) from error


def save_networks(networks: dict[str, nn.Module], folder: Path) -> None:
    """Matrices and kernels, which are nearly all of it, are kept in half precision."""
    arrays = {
        f"{name}/{key}": (value.half() if value.dim() > 1 else value).cpu().numpy()
        for name, network in networks.items()
        for key, value in network.state_dict().items()
    }
    np.savez(folder / WEIGHTS_FILE, **arrays)


def load_networks(folder: Path) -> dict[str, nn.Module]:
    networks = {name: build().eval() for name, build in NETWORKS.items()}
    try:
        with np.load(folder / WEIGHTS_FILE) as arrays:
            for name, network in networks.items():
                keys = network.state_dict()
                network.load_state_dict(
                    {key: torch.tensor(arrays[f"{name}/{key}"]) for key in keys}
                )
    except (OSError, EOFError, ValueError, KeyError, RuntimeError, BadZipFile) as error:
        raise ModelError(
            f"{folder / WEIGHTS_FILE}: cannot be read as weights ({error})."
        ) from error
    return networks
