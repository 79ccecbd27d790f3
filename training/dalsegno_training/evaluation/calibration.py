"""Whether a boundary with a confidence of 0.9 is right nine times in ten."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import NamedTuple

import numpy as np

from dalsegno.analysis.result import Analysis
from dalsegno_training.corpus.pieces import Level, Piece
from dalsegno_training.evaluation import measures
from dalsegno_training.evaluation.scores import found_at

WINDOW_S = 0.5
# Few enough that a set of 16 tracks puts a useful number of boundaries in each.
BINS = 5


class Outcome(NamedTuple):
    confidence: float
    right: bool


@dataclass(frozen=True)
class Bin:
    """The boundaries with a confidence from `low` up to `high`."""

    low: float
    high: float
    boundaries: int
    mean_confidence: float
    share_right: float


def outcomes(piece: Piece, analysis: Analysis, level: Level) -> list[Outcome]:
    """Each scored boundary's confidence, and whether it matches a true one within 0.5 s."""
    if not piece.segments(level):
        return []
    duration_s = piece.facts["duration"]
    found = found_at(level, analysis)
    starts_s = np.array([phrase.start_s for phrase in found])
    inner = np.flatnonzero(measures.is_inner(starts_s, duration_s))
    true_s = measures.boundaries(piece.segments(level), duration_s)
    right = set(inner[measures.matches(true_s, starts_s[inner], WINDOW_S)[:, 1]])
    return [Outcome(float(found[index].confidence), index in right) for index in inner]


def reliability(pooled: Sequence[Outcome]) -> list[Bin]:
    """Bins of equal width, less the empty ones. Calibrated bins have two equal figures."""
    members: dict[int, list[Outcome]] = {}
    for outcome in sorted(pooled):
        members.setdefault(min(int(outcome.confidence * BINS), BINS - 1), []).append(outcome)
    return [
        Bin(
            low=index / BINS,
            high=(index + 1) / BINS,
            boundaries=len(group),
            mean_confidence=fmean(outcome.confidence for outcome in group),
            share_right=fmean(outcome.right for outcome in group),
        )
        for index, group in members.items()
    ]


def calibration_error(bins: Sequence[Bin]) -> float:
    """The gap between confidence and the share that is right, averaged over boundaries."""
    gaps = [abs(each.mean_confidence - each.share_right) for each in bins]
    return fmean(gaps, [each.boundaries for each in bins])
