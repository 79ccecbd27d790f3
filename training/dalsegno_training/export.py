"""Turns a run's checkpoints into a model folder, and checks the export against torch."""

import tempfile
import warnings
from pathlib import Path

import msgspec
import numpy as np
import torch
from torch import Tensor, nn

from dalsegno import onnx_backend
from dalsegno.analysis.features import BANDS
from dalsegno.analysis.heads import COARSE
from dalsegno.analysis.pulses import SLOTS
from dalsegno.atomic import write_atomically
from dalsegno.errors import ModelError
from dalsegno.model import FORMAT_VERSION, PORTS, SETTINGS_FILE, Settings, network_hashes
from dalsegno_training.fitting.settings import fit_settings
from dalsegno_training.networks.store import NETWORKS, load_networks, read_checkpoint, save_networks

TRACED_LENGTH = 70
# A length that the tracer baked in would show at these.
CHECKED_LENGTHS = (1, 23, 301)
TOLERANCE = 1e-4


def export_model(run: Path, cache: Path, folder: Path, name: str) -> float:
    """Writes the model to `folder`. Gives the largest difference between ONNX and torch."""
    with tempfile.TemporaryDirectory() as scratch:
        draft = Path(scratch)
        save_networks({network: _averaged(run, network) for network in NETWORKS}, draft)
        # Read back, so that both back ends have the weights exactly as they are stored.
        networks = load_networks(draft)
        difference = max(export_network(network, draft, key) for key, network in networks.items())
        opened = {key: onnx_backend.open_network(draft, key) for key in networks}
        levels = fit_settings(cache, **opened)
        settings = Settings(FORMAT_VERSION, name, network_hashes(draft), **levels)
        text = msgspec.json.format(msgspec.json.encode(settings))
        (draft / SETTINGS_FILE).write_bytes(text + b"\n")
        folder.mkdir(parents=True, exist_ok=True)
        for file in draft.iterdir():
            write_atomically(folder / file.name, file.read_bytes())
    return difference


def export_network(network: nn.Module, folder: Path, name: str) -> float:
    inputs, outputs = PORTS[name]
    with warnings.catch_warnings():
        # The newer exporter fixes an LSTM's length, so we use the tracer, which warns at length.
        warnings.simplefilter("ignore")
        torch.onnx.export(
            network,
            _inputs(name, TRACED_LENGTH),
            folder / f"{name}.onnx",
            dynamo=False,
            opset_version=17,
            input_names=inputs,
            output_names=outputs,
            dynamic_axes={port: {1: "time"} for port in inputs},
        )
    difference = export_difference(network, folder, name)
    if not difference <= TOLERANCE:
        raise ModelError(f"The {name} network's export differs from torch by {difference:.1e}.")
    return difference


def export_difference(network: nn.Module, folder: Path, name: str) -> float:
    """The largest difference on random input, relative to the size of each output."""
    exported = onnx_backend.open_network(folder, name)
    differences = []
    for length in CHECKED_LENGTHS:
        inputs = _inputs(name, length)
        with torch.no_grad():
            expected = network(*inputs)
        results = exported(*(each.numpy() for each in inputs))
        for result, wanted in zip(results, expected, strict=False):
            scale = max(1.0, float(wanted.abs().max()))
            differences.append(np.abs(result - wanted.numpy()).max() / scale)
    return float(np.max(differences))


def _averaged(run: Path, name: str) -> nn.Module:
    checkpoint = run / f"{name}.pt"
    if not checkpoint.exists():
        raise ModelError(f"{checkpoint}: no such checkpoint. Train the {name} network first.")
    network = NETWORKS[name]()
    network.load_state_dict(read_checkpoint(checkpoint)["average"])
    return network.eval()


def _inputs(name: str, length: int) -> tuple[Tensor, ...]:
    generator = torch.Generator().manual_seed(length)
    shapes: dict[str, list[tuple[int, ...]]] = {
        "rhythm": [(1, length * COARSE, BANDS)],
        "structure": [(1, length, SLOTS, BANDS), (1, length)],
    }
    return tuple(3 * torch.rand(shape, generator=generator) for shape in shapes[name])
