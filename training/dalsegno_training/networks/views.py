"""Fixed descriptions of each pulse, whose likeness to one another shows repetition.

Each is taken against the track's own mean, so that it says little about the recording.
"""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional

from dalsegno.analysis.features import MEL_BANDS, PITCH_BANDS

# A note is a band that stands above this many semitones around it.
NEIGHBOURS = 9


def unit(view: Tensor) -> Tensor:
    """Centred over the track and of unit length; a pulse that is nearly the mean stays short."""
    view = view - view.mean(1, keepdim=True)
    power = (view * view).sum(2, keepdim=True)
    return view / (power + 0.05 * power.mean(1, keepdim=True) + 1e-4).sqrt()


def standardise(levels: Tensor) -> Tensor:
    centred = levels - levels.mean(1, keepdim=True)
    return centred / ((centred * centred).mean(1, keepdim=True) + 0.05).sqrt()


class FixedViews(nn.Module):
    sharpen: Tensor
    fold: Tensor
    circles: Tensor

    def __init__(self) -> None:
        super().__init__()
        pitch = torch.arange(PITCH_BANDS)
        near = ((pitch[:, None] - pitch).abs() <= NEIGHBOURS // 2).float()
        angles = 2 * math.pi / 12 * torch.arange(12)[:, None] * torch.arange(1, 7)
        self.register_buffer("sharpen", torch.eye(PITCH_BANDS) - near / near.sum(0), False)
        self.register_buffer("fold", functional.one_hot(pitch % 12).float(), False)
        self.register_buffer("circles", torch.cat([angles.cos(), angles.sin()], 1), False)

    def forward(self, slots: Tensor) -> list[Tensor]:
        """Chroma, pitch, timbre, rhythm and intervals of (batch, pulses, 4, bands)."""
        mel = slots[..., :MEL_BANDS]
        notes = (slots[..., MEL_BANDS:] @ self.sharpen).relu()
        halves = notes[:, :, ::2] + notes[:, :, 1::2]
        chroma = halves @ self.fold
        timbre = mel.mean(2)
        accents = mel - timbre[:, :, None]
        accents = accents[..., ::4] + accents[..., 1::4] + accents[..., 2::4] + accents[..., 3::4]
        views = (
            chroma.flatten(2),
            standardise(halves.flatten(2)),
            standardise(timbre),
            accents.flatten(2),
            self._intervals(chroma),
        )
        return [unit(view) for view in views]

    def _intervals(self, chroma: Tensor) -> Tensor:
        """How the harmony moves, which stays the same in any key.

        Transposing turns the phase of chroma's Fourier terms, and so leaves unchanged the product
        of one term with the conjugate of a neighbour's.
        """
        terms = chroma @ self.circles
        terms = terms / ((terms * terms).sum(3, keepdim=True) + 1e-2).sqrt()
        first, second, whole = terms[:, :, 0], terms[:, :, 1], terms.mean(2)
        moves = []
        for one, other in ((first, second), (whole, whole.roll(-1, 1)), (whole, whole.roll(1, 1))):
            (a, b), (c, d) = (one[..., :6], one[..., 6:]), (other[..., :6], other[..., 6:])
            moves += [a * c + b * d, b * c - a * d]
        return torch.cat(moves, 2)
