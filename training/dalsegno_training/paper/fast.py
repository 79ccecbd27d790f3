"""Runs the network over many tracks at once, with the result of running each alone.

The LSTM goes a step at a time and leaves most of a GPU idle, so the gain is in batching. Padding
would leak into the result, and packed sequences lose cuDNN's persistent kernels. Instead, tracks
lie in lanes with gaps between them. In a gap each convolution reads zeros, as it does beyond the
end of a lone track, and the LSTM's gates are shut, which clears its state in both directions.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional

from dalsegno.arrays import Floats
from dalsegno_training.paper.eager import tensor_float32
from dalsegno_training.paper.lanes import Batch, pack
from dalsegno_training.paper.network import HIDDEN, LAYERS, PaperNetwork
from dalsegno_training.paper.tracks import FEATURES

# Four gates in each of two directions.
GATES = 8 * HIDDEN
# The two convolutions together see this many steps to either side.
HALO = 2
# Tensor cores want channels in eights, so the one input channel is given seven empty ones.
INPUT_CHANNELS = 8
# A gate this far from 0 is fully shut or open, and the number still fits in FP16.
SATURATED = 1e4
DIRECTIONS = ("", "_reverse")


@dataclass(frozen=True)
class Tuning:
    dtype: torch.dtype = torch.float32  # of the convolutions and the first input projection
    lstm_dtype: torch.dtype = torch.float32
    tf32: bool = False
    fused: bool = False  # convolution, bias and ReLU as one cuDNN kernel, on a GPU
    batch_steps: int = 600_000  # nearly 4 hours of audio; memory grows in proportion
    chunk_steps: int = 4096  # the convolutions meet this one shape, so cuDNN plans them once


class FastRunner:
    def __init__(self, network: PaperNetwork, tuning: Tuning) -> None:
        """Runs on the network's device, and leaves the network as it is."""
        self._tuning, self._device = tuning, network.head.weight.device
        weights = {key: value.clone() for key, value in network.state_dict().items()}
        weights["first.weight"] = functional.pad(
            weights["first.weight"], (0, 0, 0, 0, 0, INPUT_CHANNELS - 1)
        )
        self._first, self._second = (
            (
                weights[f"{name}.weight"].to(tuning.dtype, memory_format=torch.channels_last),
                weights[f"{name}.bias"].to(tuning.dtype),
            )
            for name in ("first", "second")
        )
        self._projections = [
            _projection(weights, 0, tuning.dtype),
            _projection(weights, 1, tuning.lstm_dtype),
        ]
        self._recurrences = [
            _recurrence(weights, layer).to(self._device, tuning.lstm_dtype)
            for layer in range(LAYERS)
        ]
        self._head = weights["head.weight"], weights["head.bias"]

    def __call__(self, tracks: Sequence[Floats]) -> list[Floats]:
        """Logits (steps,) for each track's features (steps, 98)."""
        found: dict[int, Floats] = {}
        with torch.no_grad(), tensor_float32(self._tuning.tf32):
            for batch in pack([len(features) for features in tracks], self._tuning.batch_steps):
                logits = self._run_batch(batch, tracks).cpu().numpy()
                found |= {index: logits[span] for index, span in batch.spans.items()}
        return [found[index] for index in range(len(tracks))]

    def _run_batch(self, batch: Batch, tracks: Sequence[Floats]) -> Tensor:
        steps, chunk = batch.lanes * batch.lane_steps, self._tuning.chunk_steps
        padded = steps + -steps % chunk + 2 * HALO
        features = torch.zeros(padded, FEATURES, dtype=self._tuning.dtype, device=self._device)
        gaps = torch.ones(padded, 1, dtype=torch.bool, device=self._device)
        for index, span in batch.spans.items():
            features[HALO:][span] = torch.from_numpy(tracks[index]).to(self._device)
            gaps[HALO:][span].fill_(False)

        gates = torch.empty(padded, GATES, dtype=self._tuning.lstm_dtype, device=self._device)
        for at in range(0, steps, chunk):
            window = slice(at, at + chunk + 2 * HALO)
            maps = self._convolve(features[window], gaps[window])
            gates[at : at + chunk] = functional.linear(maps, *self._projections[0])

        gaps = gaps[HALO : HALO + steps]
        states = self._recur(0, gates[:steps], gaps, batch.lanes)
        states = self._recur(1, functional.linear(states, *self._projections[1]), gaps, batch.lanes)
        return functional.linear(states.float(), *self._head)[:, 0]

    def _convolve(self, features: Tensor, gaps: Tensor) -> Tensor:
        """(chunk, 98 * 64) from a chunk's features with its halo."""
        maps = functional.pad(features[None, :, :, None], (0, INPUT_CHANNELS - 1))
        maps = self._filter(maps.permute(0, 3, 1, 2), *self._first)
        maps = self._filter(maps.masked_fill_(gaps[1:-1], 0), *self._second)
        return maps[0].permute(1, 2, 0).flatten(1)

    def _filter(self, maps: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
        """Pads the features only: in time, the halo takes the place of padding."""
        if self._tuning.fused and maps.is_cuda:
            return torch.cudnn_convolution_relu(maps, weight, bias, (1, 1), (0, 1), (1, 1), 1)
        return functional.conv2d(maps, weight, bias, padding=(0, 1)).relu_()

    def _recur(self, layer: int, gates: Tensor, gaps: Tensor, lanes: int) -> Tensor:
        # An overflow to infinity would meet the zeros of the identity matrix and make NaN.
        gates.clamp_(-SATURATED, SATURATED).masked_fill_(gaps, -SATURATED)
        states: Tensor = self._recurrences[layer](gates.view(lanes, -1, GATES))[0]
        return states.flatten(0, 1)


def _projection(
    weights: dict[str, Tensor], layer: int, dtype: torch.dtype
) -> tuple[Tensor, Tensor]:
    """The weight and bias that take a layer's input to the gates of both directions."""

    def both(name: str) -> Tensor:
        return torch.cat([weights[f"lstm.{name}_l{layer}{suffix}"] for suffix in DIRECTIONS])

    return both("weight_ih").to(dtype), (both("bias_ih") + both("bias_hh")).to(dtype)


def _recurrence(weights: dict[str, Tensor], layer: int) -> nn.LSTM:
    """A layer whose input is its gates. PyTorch cannot skip the projection: it is the identity."""
    state = {}
    for suffix, identity in zip(DIRECTIONS, torch.eye(GATES).chunk(2), strict=True):
        state[f"weight_ih_l0{suffix}"] = identity
        state[f"weight_hh_l0{suffix}"] = weights[f"lstm.weight_hh_l{layer}{suffix}"]
        state[f"bias_ih_l0{suffix}"] = state[f"bias_hh_l0{suffix}"] = torch.zeros(GATES // 2)
    lstm = nn.LSTM(GATES, HIDDEN, batch_first=True, bidirectional=True)
    lstm.load_state_dict(state)
    return lstm.eval()
