"""Training tracks held on the device, from which batches are cut with no help from the host."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from dalsegno_training.paper.tracks import FEATURES, STEP_S, Track


class Crops:
    def __init__(self, tracks: Sequence[Track], crop_steps: int, device: torch.device) -> None:
        """A track shorter than a crop is padded with zeros, the mean of every feature."""
        lengths = [max(len(track.features), crop_steps) for track in tracks]
        self.steps = sum(lengths)
        features = np.zeros((self.steps, FEATURES), np.float16)
        targets = np.zeros(self.steps, np.float32)
        starts = []
        at = 0
        for track, length in zip(tracks, lengths, strict=True):
            features[at : at + len(track.features)] = track.features
            targets[at + np.round(track.boundaries_s / STEP_S).astype(int)] = 1
            starts.append(at + np.arange(length - crop_steps + 1))
            at += length
        self.boundary_share = float(targets.mean())
        self._features = torch.from_numpy(features).to(device)
        self._targets = torch.from_numpy(targets).to(device)
        self._starts = torch.from_numpy(np.concatenate(starts)).to(device)
        self._offsets = torch.arange(crop_steps, device=device)

    def draw(self, count: int) -> tuple[Tensor, Tensor]:
        """Features (count, crop_steps, 98), and targets that are 1 on a boundary's own step."""
        chosen = torch.randint(len(self._starts), (count, 1), device=self._starts.device)
        steps = self._starts[chosen] + self._offsets
        return self._features[steps].float(), self._targets[steps]
