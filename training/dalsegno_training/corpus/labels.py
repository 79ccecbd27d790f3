"""Training labels as a table with a row for each beat, so that re-arranging music is indexing."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from dalsegno.analysis.heads import ROLES
from dalsegno.arrays import Floats, Ints, nearest
from dalsegno_training.corpus.pieces import Piece, Segment

BeatLabels = NDArray[Any]
COLUMNS = np.dtype(
    [
        ("time_s", "f8"),
        ("pulse", "f4"),  # 0 where the music is in free time, and the row is no beat at all
        ("downbeat", "f4"),
        ("rhythm_weight", "f4"),  # a weight of 0 means that the corpus does not say
        ("phrase", "f4"),
        ("phrase_weight", "f4"),
        ("phrase_label", "i4"),  # equal for the same music; -1 where unknown
        ("section", "f4"),
        ("section_weight", "f4"),
        ("section_label", "i4"),
        ("role", "i4"),  # an index into ROLES; -1 where unknown
    ]
)
ROLE_OF_LABEL = {
    "intro": "intro",
    "i": "intro",
    "outro": "outro",
    "o": "outro",
    "interlude": "transition",
    "break": "transition",
    "b": "transition",
    "x": "transition",
}
# Levels that a rule derives from the other level count for less than people's labels.
DERIVED_WEIGHT = 0.3


def unlabelled(beats_s: Floats) -> BeatLabels:
    labels = np.zeros(len(beats_s), COLUMNS)
    labels["time_s"] = beats_s
    labels["pulse"] = labels["rhythm_weight"] = 1
    labels["phrase_label"] = labels["section_label"] = labels["role"] = -1
    return labels


def label_piece(piece: Piece) -> BeatLabels:
    labels = unlabelled(piece.times("beats"))
    labels["downbeat"][nearest(labels["time_s"], piece.times("downbeats"))] = 1
    sections, phrases = piece.segments("section"), piece.segments("phrase")
    if sections:
        _mark(labels, "section", sections, piece.labels_usable)
    if phrases:
        _mark(labels, "phrase", phrases, piece.labels_usable)
    if sections and phrases:
        _allow_halves(labels)
    if sections and not phrases:
        _divide_sections(labels)
    if phrases and not sections:
        _join_phrases(labels)
    return labels


def _mark(labels: BeatLabels, level: str, segments: list[Segment], usable: bool) -> None:
    labels[f"{level}_weight"] = 1
    names: dict[str, int] = {}
    starts = nearest(labels["time_s"], np.array([segment.start_s for segment in segments]))
    for index, (start, (_, _, label)) in enumerate(zip(starts, segments, strict=True)):
        known = usable and not label.startswith("?")
        # POP909 writes x for any phrase that is heard only once.
        name = f"x{index}" if label in ("x", "X") else label.rstrip("'")
        labels[level][start] = 1
        labels[f"{level}_label"][start:] = names.setdefault(name, len(names)) if known else -1
        labels["role"][start:] = ROLES.index(ROLE_OF_LABEL.get(label, "theme")) if known else -1


def _allow_halves(labels: BeatLabels) -> None:
    """A folk tune's part of 16 bars is labelled as one phrase, but may be heard as two."""
    bars, inside, _ = _place_bars(labels, "phrase")
    labels["phrase_weight"][bars[(inside > 0) & (inside % 8 == 0)]] = 0


def _divide_sections(labels: BeatLabels) -> None:
    """Phrases every eight bars of a section, and no opinion on those at four."""
    bars, inside, left = _place_bars(labels, "section")
    labels["phrase"][bars] = (left >= 3) * np.select([inside % 8 == 0, inside % 4 == 0], [0.9, 0.5])
    labels["phrase"] = np.maximum(labels["phrase"], labels["section"])
    labels["phrase_weight"] = DERIVED_WEIGHT * (labels["phrase"] != 0.5)


def _join_phrases(labels: BeatLabels) -> None:
    """A section for each run of like phrases."""
    changes = np.diff(labels["phrase_label"], prepend=-2) != 0
    labels["section"] = labels["phrase"] * np.where(changes, 1, 0.2)
    labels["section_weight"] = DERIVED_WEIGHT
    labels["section_label"] = labels["phrase_label"]


def _place_bars(labels: BeatLabels, level: str) -> tuple[Ints, Ints, Ints]:
    """Each bar's row, the bars before it in its segment, and the bars from it to the end."""
    bars = np.flatnonzero(labels["downbeat"])
    segment = np.cumsum(labels[level] == 1)[bars]
    index = np.arange(len(bars))
    first, after = (np.searchsorted(segment, segment, side) for side in ("left", "right"))
    return bars, index - first, after - index
