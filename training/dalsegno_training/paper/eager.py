"""The reference way to run the network: plain PyTorch in FP32, one track at a time."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import torch

from dalsegno.arrays import Floats
from dalsegno_training.paper.network import PaperNetwork


@contextmanager
def tensor_float32(allowed: bool) -> Iterator[None]:
    """Whether a GPU may round FP32 operands to 10 bits. By default, cuDNN does."""
    cudnn, matmul = torch.backends.cudnn, torch.backends.cuda.matmul
    before = cudnn.allow_tf32, matmul.allow_tf32
    cudnn.allow_tf32 = matmul.allow_tf32 = allowed
    try:
        yield
    finally:
        cudnn.allow_tf32, matmul.allow_tf32 = before


def run_eager(network: PaperNetwork, tracks: Sequence[Floats], tf32: bool = False) -> list[Floats]:
    """Logits (steps,) for each track's features (steps, 98)."""
    device = network.head.weight.device
    with torch.no_grad(), tensor_float32(tf32):
        return [
            network(torch.from_numpy(features).to(device).float()[None])[0].cpu().numpy()
            for features in tracks
        ]
