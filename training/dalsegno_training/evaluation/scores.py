"""One track's scores, by the kind of truth that its set holds, and their summary over tracks."""

import math
from collections.abc import Callable, Iterable
from statistics import fmean, median
from typing import Literal

import numpy as np

from dalsegno.analysis.result import Analysis, Phrase
from dalsegno.arrays import Floats
from dalsegno_training.corpus.pieces import Level, Piece, Segment
from dalsegno_training.evaluation import measures

Scores = dict[str, float]
Kind = Literal["annotated", "modules", "loops", "beatless"]

LEVELS: tuple[Level, ...] = ("section", "phrase")
BOUNDARY_WINDOWS_S = (0.5, 3.0)
PATTERN_WINDOW_S = 0.03
LOOP_WINDOW_S = 0.05
# A loop that starts sooner follows a pickup or a count-in, not a phrase.
LOOP_MIN_START_S = 4.0
# POP909's annotators give these to phrases that are heard once: two of them are not alike.
ONE_OFF_PHRASES = ("x", "X")
# Summarised by the median over tracks, and every other score by the mean.
MEDIANS = ("bar_error_ms", "bar_late_ms", "bars_per_pattern", "bars_per_phrase")


def score(piece: Piece, analysis: Analysis) -> Scores:
    """Every score that the piece's labels allow; the others are absent."""
    scores = SCORERS[kind_of(piece)](piece, analysis)
    return {name: value for name, value in scores.items() if not math.isnan(value)}


def summarise(tracks: Iterable[Scores]) -> Scores:
    """Each score over the tracks that have it."""
    columns: dict[str, list[float]] = {}
    for scores in tracks:
        for name, value in scores.items():
            columns.setdefault(name, []).append(value)
    return {
        name: median(values) if name in MEDIANS else fmean(values)
        for name, values in columns.items()
    }


def kind_of(piece: Piece) -> Kind:
    """Told by the labels and not by the set's name, so that any corpus can be scored."""
    marks: dict[str, Kind] = {"orders": "modules", "loop_start": "loops", "beatless": "beatless"}
    return next((kind for key, kind in marks.items() if key in piece.facts), "annotated")


def found_at(level: Level, analysis: Analysis) -> list[Phrase]:
    return [*analysis.sections] if level == "section" else analysis.phrases


def score_annotated(piece: Piece, analysis: Analysis) -> Scores:
    """Boundaries and labels at each level that is annotated, then the grid where it is known."""
    scores: Scores = {}
    for level in LEVELS:
        if piece.segments(level):
            scores |= _score_level(piece, analysis, level)
    if len(piece.times("beats")):
        scores |= _score_grid(piece, analysis)
    return scores


def score_module(piece: Piece, analysis: Analysis) -> Scores:
    """Pattern starts on bar lines. Bars to a pattern show that it was not done by quantity."""
    starts_s = np.array([start_s for start_s, *_ in piece.facts["orders"]])
    edges_s = np.append(starts_s, piece.facts["duration"])
    return {
        "patterns_on_bars": measures.share_near(starts_s, analysis.bars_s, PATTERN_WINDOW_S),
        "bars_per_pattern": measures.median_bars(edges_s, analysis.bars_s),
        **_score_lateness(measures.lateness_ms(starts_s, analysis.bars_s)),
        "has_grid": _has_grid(analysis),
    }


def score_loop(piece: Piece, analysis: Analysis) -> Scores:
    """The game's loop start on a phrase boundary, and the phrases' length in bars."""
    loop_s = np.array([piece.facts["loop_start"] / piece.facts["sample_rate"]])
    edges_s = np.array([0.0, *(phrase.end_s for phrase in analysis.phrases)])
    return {
        "loop_on_phrase": measures.share_near(
            loop_s[loop_s >= LOOP_MIN_START_S], edges_s, LOOP_WINDOW_S
        ),
        "bars_per_phrase": measures.median_bars(edges_s, analysis.bars_s),
        "has_grid": _has_grid(analysis),
    }


def score_beatless(piece: Piece, analysis: Analysis) -> Scores:
    """Right only when there is not one bar line in the whole clip."""
    return {"no_grid": 1 - _has_grid(analysis)}


SCORERS: dict[Kind, Callable[[Piece, Analysis], Scores]] = {
    "annotated": score_annotated,
    "modules": score_module,
    "loops": score_loop,
    "beatless": score_beatless,
}


def _score_level(piece: Piece, analysis: Analysis, level: Level) -> Scores:
    true, found = piece.segments(level), measures.as_segments(found_at(level, analysis))
    true_s, found_s = (measures.boundaries(side, piece.facts["duration"]) for side in (true, found))
    scores = {
        f"{level}_f_{window_s:g}s": measures.boundary_f(true_s, found_s, window_s)
        for window_s in BOUNDARY_WINDOWS_S
    }
    if piece.labels_usable:
        true = _distinguish_one_offs(true) if level == "phrase" else true
        scores[f"{level}_label_f"] = measures.pairwise_f(true, found)
    return scores


def _score_grid(piece: Piece, analysis: Analysis) -> Scores:
    beats_s, bars_s = piece.times("beats"), piece.times("downbeats")
    metre = measures.main_metre(beats_s, bars_s)
    found_metre = measures.main_metre(analysis.beats_s, analysis.bars_s)
    return {
        "beat_f": measures.beat_f(beats_s, analysis.beats_s),
        "downbeat_f": measures.beat_f(bars_s, analysis.bars_s),
        "metre_right": float(found_metre == metre) if metre else math.nan,
        **_score_lateness(measures.lateness_ms(bars_s, analysis.bars_s)),
        "has_grid": _has_grid(analysis),
    }


def _score_lateness(lateness_ms: Floats) -> Scores:
    return {
        "bar_error_ms": measures.median(np.abs(lateness_ms)),
        "bar_late_ms": measures.median(lateness_ms),
    }


def _has_grid(analysis: Analysis) -> float:
    return float(len(analysis.bars_s) > 0)


def _distinguish_one_offs(phrases: list[Segment]) -> list[Segment]:
    return [
        phrase._replace(label=f"once {index}") if phrase.label in ONE_OFF_PHRASES else phrase
        for index, phrase in enumerate(phrases)
    ]
