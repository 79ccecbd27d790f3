"""Scores a checkpoint on a folder of features, with peak picking tuned on validation alone."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import torch

from dalsegno_training.paper.eager import run_eager
from dalsegno_training.paper.network import PaperNetwork, load_network
from dalsegno_training.paper.peaks import soft_curve
from dalsegno_training.paper.scoring import COLUMNS, Heard, score_rows, tune_rule
from dalsegno_training.paper.tracks import Track, read_tracks


def hear(network: PaperNetwork, tracks: Sequence[Track]) -> list[Heard]:
    return list(zip(tracks, run_eager(network, [track.features for track in tracks]), strict=True))


def report(checkpoint: Path, folder: Path, device: torch.device) -> Iterator[str]:
    """Lines of Markdown. The test tracks' soft curves and boundaries go beside the checkpoint."""
    network = load_network(checkpoint, device)
    validation = hear(network, read_tracks(folder, "validation"))
    test = hear(network, read_tracks(folder, "test"))
    rule = tune_rule(validation)

    yield f"{checkpoint}: peaks are highest within {rule.reach_s:g} s, from {rule.threshold:g} up\n"
    header = ["split", "set", "tracks", *COLUMNS]
    rows = [header, ["---"] * len(header)]
    for split, heard in (("validation", validation), ("test", test)):
        rows += [[split, *row] for row in score_rows(heard, rule)]
    yield from (f"| {' | '.join(row)} |" for row in rows)

    arrays = {}
    for track, logits in test:
        arrays[f"{track.set_name}/{track.name}/curve"] = soft_curve(logits)
        arrays[f"{track.set_name}/{track.name}/boundaries_s"] = rule.pick(logits, track.duration_s)
    np.savez(checkpoint.with_suffix(".curves.npz"), allow_pickle=False, **arrays)
