"""The paper's table: precision, recall and F at 3 s with their deviations, and F at 0.5 s."""

from collections.abc import Iterator, Sequence
from itertools import product

import numpy as np

from dalsegno.arrays import Floats
from dalsegno_training.evaluation.measures import boundary_f, matches
from dalsegno_training.paper.peaks import PeakRule
from dalsegno_training.paper.tracks import Track

WINDOW_S = 3.0
FINE_WINDOW_S = 0.5
COLUMNS = ("precision, 3 s", "recall, 3 s", "F, 3 s", "F, 0.5 s")
REACHES_S = (2.0, 3.0, 4.0, 6.0, 8.0, 12.0, 16.0)
# Close together at both ends, where an overfitted network puts most of its peaks.
THRESHOLDS = (0.0, 0.001, 0.01, 0.03, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.97)

# A track, and the network's logits for it.
Heard = tuple[Track, Floats]


def tune_rule(validation: Sequence[Heard]) -> PeakRule:
    """The rule with the best mean F at 3 s."""

    def total_f(rule: PeakRule) -> float:
        return sum(
            boundary_f(track.boundaries_s, rule.pick(logits, track.duration_s), WINDOW_S)
            for track, logits in validation
        )

    return max((PeakRule(*values) for values in product(REACHES_S, THRESHOLDS)), key=total_f)


def score_track(true_s: Floats, found_s: Floats) -> tuple[float, float, float, float]:
    """The figures of COLUMNS. Finding none where there are none is right."""
    hits = len(matches(true_s, found_s, WINDOW_S))
    f, fine_f = (boundary_f(true_s, found_s, window_s) for window_s in (WINDOW_S, FINE_WINDOW_S))
    if not hits:
        return f, f, f, fine_f
    return hits / len(found_s), hits / len(true_s), f, fine_f


def score_rows(heard: Sequence[Heard], rule: PeakRule) -> Iterator[list[str]]:
    """For each set: its name, its number of tracks, and each column's mean (deviation)."""
    for name in sorted({track.set_name for track, _ in heard}):
        scores = [
            score_track(track.boundaries_s, rule.pick(logits, track.duration_s))
            for track, logits in heard
            if track.set_name == name
        ]
        cells = [f"{column.mean():.3f} ({column.std():.2f})" for column in np.array(scores).T]
        yield [name, str(len(scores)), *cells]
