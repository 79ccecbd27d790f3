"""Runs a network on ONNX Runtime."""

from pathlib import Path

import onnxruntime

from dalsegno.arrays import Floats
from dalsegno.errors import ModelError
from dalsegno.model import PORTS, Network


def open_network(folder: Path, name: str) -> Network:
    options = onnxruntime.SessionOptions()
    # A batch gives each core a track of its own, which beats sharing one track among them.
    options.intra_op_num_threads = 1
    # Every track has its own length, so a memory plan would never be used twice.
    options.enable_mem_pattern = False
    path = folder / f"{name}.onnx"
    try:
        session = onnxruntime.InferenceSession(path.read_bytes(), options, ["CPUExecutionProvider"])
    except Exception as error:  # Its errors share no narrower base.
        raise ModelError(f"{path}: damaged ({error}). Export the model again.") from error
    inputs, outputs = PORTS[name]

    def run(*arrays: Floats) -> list[Floats]:
        return list(session.run(outputs, dict(zip(inputs, arrays, strict=True))))

    return run
