"""The network of the paper's section III.C, and its checkpoint: a plain state dict."""

import pickle
from pathlib import Path

import torch
from torch import Tensor, nn

from dalsegno.errors import ModelError
from dalsegno_training.paper.tracks import FEATURES

FILTERS = (32, 64)
HIDDEN = 128
LAYERS = 2
DROPOUT = 0.5


class PaperNetwork(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.first = nn.Conv2d(1, FILTERS[0], 3, padding=1)
        self.second = nn.Conv2d(FILTERS[0], FILTERS[1], 3, padding=1)
        self.lstm = nn.LSTM(
            FEATURES * FILTERS[1],
            HIDDEN,
            LAYERS,
            batch_first=True,
            dropout=DROPOUT,
            bidirectional=True,
        )
        self.head = nn.Linear(2 * HIDDEN, 1)

    def forward(self, features: Tensor) -> Tensor:
        """Boundary logits (batch, steps) from features (batch, steps, 98)."""
        return self.recur(self.convolve(features))

    def convolve(self, features: Tensor) -> Tensor:
        """(batch, steps, 98 * 64), the filters varying fastest: channels-last needs no copy."""
        maps: Tensor = self.second(self.first(features[:, None]).relu()).relu()
        return maps.permute(0, 2, 3, 1).flatten(2)

    def recur(self, maps: Tensor) -> Tensor:
        logits: Tensor = self.head(self.lstm(maps)[0])
        return logits[..., 0]


def load_network(checkpoint: Path, device: torch.device) -> PaperNetwork:
    """Ready for inference. Nothing in the file is run as code."""
    network = PaperNetwork()
    try:
        network.load_state_dict(torch.load(checkpoint, "cpu", weights_only=True))
    except (OSError, EOFError, KeyError, RuntimeError, TypeError, pickle.UnpicklingError) as error:
        raise ModelError(
            f"{checkpoint}: not a state dict of the paper's network ({type(error).__name__}). "
            "Name the finetune.pt or pretrain.pt of a training run."
        ) from error
    return network.to(device).eval()
