"""How fast the paper's network runs on a GPU, and whether each way finds the same boundaries.

Every row takes the test tracks' features from host memory and brings their logits back, so the
copies are timed and the GPU has finished when the clock is read. Feature extraction and peak
picking are not timed. The first row is the baseline for speed and for agreement. With no GPU it
all runs on the CPU, which checks the script and says nothing about speed.
"""

import argparse
import sys
import time
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from statistics import median

import numpy as np
import torch
from torch.nn.utils.rnn import pack_sequence, pad_packed_sequence, pad_sequence

from dalsegno.arrays import Floats
from dalsegno.errors import DalsegnoError
from dalsegno_training.networks.store import best_device
from dalsegno_training.paper.eager import run_eager, tensor_float32
from dalsegno_training.paper.fast import FastRunner, Tuning
from dalsegno_training.paper.network import PaperNetwork, load_network
from dalsegno_training.paper.peaks import PeakRule, soft_curve
from dalsegno_training.paper.report import hear
from dalsegno_training.paper.scoring import tune_rule
from dalsegno_training.paper.tracks import STEP_S, read_tracks

Runner = Callable[[Sequence[Floats]], list[Floats]]

# A row repeats its pass until this much time has gone, and reports the median.
THROUGHPUT_S = 0.7
LATENCY_S = 0.15
# The CPU is slow, so it is given the openings of two tracks.
EXCERPT_STEPS = (1300, 900)
# Eager batches hold 25 kB of feature maps for each step, padding included.
PADDED_BATCH = 8
PACKED_BATCH = 12
HEADER = (
    "runner",
    "audio s per s",
    "speed-up",
    "passes (spread)",
    "one track, ms",
    "largest difference",
    "same boundaries",
    "same tracks",
    "against the CPU: difference, same boundaries",
)


def runners(network: PaperNetwork) -> dict[str, Callable[[], Runner]]:
    """In order of importance, since time may run out. Each is built when its turn comes."""

    def fast(**choices: object) -> Callable[[], Runner]:
        return lambda: FastRunner(network, Tuning(**choices))

    half = torch.float16
    return {
        "eager FP32, one track at a time": lambda: partial(run_eager, network),
        "lanes, FP32": fast(),
        "lanes, TF32": fast(tf32=True),
        "eager TF32, one track at a time": lambda: partial(run_eager, network, tf32=True),
        "lanes, FP16 up to the LSTM": fast(tf32=True, dtype=half),
        "lanes, FP16": fast(dtype=half, lstm_dtype=half),
        "lanes, FP16, fused ReLU": fast(dtype=half, lstm_dtype=half, fused=True),
        f"eager FP32, padded batches of {PADDED_BATCH}": lambda: partial(
            run_batched, padded_logits, PADDED_BATCH, network
        ),
        f"eager FP32, packed batches of {PACKED_BATCH}": lambda: partial(
            run_batched, packed_logits, PACKED_BATCH, network
        ),
    }


def padded_logits(network: PaperNetwork, batch: list[torch.Tensor]) -> torch.Tensor:
    """The usual quick way to batch, in which the padding reaches the result."""
    return network(pad_sequence(batch, batch_first=True))


def packed_logits(network: PaperNetwork, batch: list[torch.Tensor]) -> torch.Tensor:
    """The usual exact way to batch."""
    maps = pack_sequence([network.convolve(features[None])[0] for features in batch])
    return network.head(pad_packed_sequence(network.lstm(maps)[0], batch_first=True)[0])[..., 0]


def run_batched(
    forward: Callable[[PaperNetwork, list[torch.Tensor]], torch.Tensor],
    size: int,
    network: PaperNetwork,
    tracks: Sequence[Floats],
) -> list[Floats]:
    """Tracks of like length share a batch."""
    device = network.head.weight.device
    order = sorted(range(len(tracks)), key=lambda index: -len(tracks[index]))
    found = {}
    with torch.no_grad(), tensor_float32(False):
        for at in range(0, len(order), size):
            indices = order[at : at + size]
            batch = [torch.from_numpy(tracks[index]).to(device).float() for index in indices]
            found.update(zip(indices, forward(network, batch).cpu().numpy(), strict=True))
    return [found[index][: len(features)] for index, features in enumerate(tracks)]


def time_passes(
    runner: Runner, tracks: Sequence[Floats], least_s: float
) -> tuple[list[float], list[Floats]]:
    """The seconds of each pass after one to warm up, and the last pass's logits."""
    logits = runner(tracks)
    passes_s: list[float] = []
    while sum(passes_s) < least_s:
        if torch.cuda.is_available():
            torch.cuda.synchronize()
        began = time.perf_counter()
        logits = runner(tracks)
        passes_s.append(time.perf_counter() - began)
    return passes_s, logits


def agreement(reference: list[Floats], logits: list[Floats], rule: PeakRule) -> list[str]:
    """The largest difference in probability, then the boundaries and the tracks that are the same.

    Boundaries are the same only on the very same step, and are counted out of those that either
    side finds.
    """
    differences, same, either, same_tracks = [], 0, 0, 0
    for pair in zip(reference, logits, strict=True):
        differences.append(np.abs(soft_curve(pair[0]) - soft_curve(pair[1])).max())
        expected, found = (set(rule.pick(side, len(side) * STEP_S)) for side in pair)
        same, either = same + len(expected & found), either + len(expected | found)
        same_tracks += expected == found
    return [f"{np.max(differences):.1e}", f"{same}/{either}", f"{same_tracks}/{len(reference)}"]


def print_row(*cells: str) -> None:
    print(f"| {' | '.join(cells)} |", flush=True)


def benchmark(checkpoint: Path, folder: Path, deadline: float) -> bool:
    """Whether every row that was tried ran."""
    device = best_device()
    network = load_network(checkpoint, device)
    rule = tune_rule(hear(network, read_tracks(folder, "validation")))
    tracks = sorted((track.features for track in read_tracks(folder, "test")), key=len)
    typical, audio_s = tracks[len(tracks) // 2], sum(map(len, tracks)) * STEP_S
    excerpts = [features[:steps] for features, steps in zip(tracks, EXCERPT_STEPS, strict=False)]
    on_cpu = run_eager(load_network(checkpoint, torch.device("cpu")), excerpts)

    print(
        f"{torch.cuda.get_device_name() if device.type == 'cuda' else 'CPU only'}, "
        f"torch {torch.__version__}, cuDNN {torch.backends.cudnn.version()}; {len(tracks)} tracks, "
        f"{audio_s:.0f} s of audio; the one track lasts {len(typical) * STEP_S:.0f} s; {rule}\n"
    )
    print_row(*HEADER)
    print_row(*["---"] * len(HEADER))
    baseline, all_ran = None, True
    for name, build in runners(network).items():
        if baseline and time.monotonic() > deadline:
            print_row(name, "skipped: out of time")
            continue
        try:
            runner = build()
            passes_s, logits = time_passes(runner, tracks, THROUGHPUT_S)
            latency_s = median(time_passes(runner, [typical], LATENCY_S)[0])
            against_cpu = agreement(on_cpu, runner(excerpts), rule)
        except Exception as error:
            # cuDNN refuses some shapes and types on some cards; the other rows still stand.
            if baseline is None:
                raise
            print_row(name, f"failed: {' '.join(repr(error).split())[:200]}")
            all_ran = False
            continue
        pass_s = median(passes_s)
        baseline = baseline or (pass_s, logits)
        print_row(
            name,
            f"{audio_s / pass_s:,.0f}",
            f"{baseline[0] / pass_s:.2f}",
            f"{len(passes_s)} ({(max(passes_s) - min(passes_s)) / pass_s:.0%})",
            f"{1000 * latency_s:.1f}",
            *agreement(baseline[1], logits, rule),
            ", ".join(against_cpu[:2]),
        )
    return all_ran


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("checkpoint", type=Path)
    parser.add_argument("features", type=Path, help="a folder with validation and test tracks")
    parser.add_argument("--seconds", type=float, default=30, help="no row starts after this long")
    arguments = parser.parse_args()
    deadline = time.monotonic() + arguments.seconds
    try:
        sys.exit(0 if benchmark(arguments.checkpoint, arguments.features, deadline) else 1)
    except DalsegnoError as error:
        sys.exit(f"Error: {error}")


if __name__ == "__main__":
    main()
