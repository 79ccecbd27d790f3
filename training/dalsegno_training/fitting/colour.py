"""Augmentation on band levels: what another mix, loudspeaker or sample rate would do to them."""

from functools import cache

import torch
from torch import Tensor

from dalsegno.analysis.features import MEL_BANDS, PITCH_BANDS, band_centres_hz
from dalsegno_training.corpus.examples import LEVELS_PER_UNIT


def levels_of(stored: Tensor) -> Tensor:
    return stored.float() / LEVELS_PER_UNIT


def recolour(levels: Tensor) -> Tensor:
    """A random equaliser, gain and band limit for each of a batch whose last axis is the bands."""
    octaves = _octaves(levels.device)
    shape = (len(levels),) + (1,) * (levels.dim() - 1)

    def uniform(low: float, high: float) -> Tensor:
        return torch.empty(shape, device=levels.device).uniform_(low, high)

    gain = uniform(-0.5, 0.5) + uniform(-0.15, 0.15) * octaves
    for ripple in (0.7, 1.5, 3.0):
        gain = gain + uniform(0, 0.35) * torch.sin(octaves * ripple + uniform(0, 6.3))
    # The ranges reach past the bands' own, so that most examples keep their full width.
    gain = gain - 15 * (octaves - uniform(1.8, 12)).relu() - 2 * (uniform(-14, -2) - octaves).relu()
    return (levels.expm1() * gain.exp()).log1p()


def transpose(levels: Tensor, semitones: int) -> Tensor:
    """Moves the semitone bands, repeating the last at the edge. Timbre is left as it is."""
    pitches = (torch.arange(PITCH_BANDS, device=levels.device) - semitones).clamp(
        0, PITCH_BANDS - 1
    )
    return torch.cat([levels[..., :MEL_BANDS], levels[..., MEL_BANDS + pitches]], -1)


@cache
def _octaves(device: torch.device) -> Tensor:
    return torch.tensor(band_centres_hz() / 1000, dtype=torch.float32, device=device).log2()
