"""Measures of agreement between two sets of times, or two segmentations. Times are in seconds.

A measure that has nothing to judge is NaN.
"""

import math
from collections import Counter
from collections.abc import Iterable, Sequence

import mir_eval
import numpy as np

from dalsegno.analysis.result import Phrase
from dalsegno.arrays import Bools, Floats, Ints
from dalsegno_training.corpus.pieces import Segment

# Every system finds the ends of a file, so boundaries this near to them earn nothing.
EDGE_S = 2.0
LABEL_GRID_S = 0.5
# mir_eval's tolerance for a beat.
BEAT_WINDOW_S = 0.07
# A bar line this little ahead of a span's start is the span's first.
BAR_SLACK_S = 0.03


def as_segments(phrases: Iterable[Phrase]) -> list[Segment]:
    return [Segment(phrase.start_s, phrase.end_s, phrase.label) for phrase in phrases]


def is_inner(times_s: Floats, duration_s: float) -> Bools:
    return (times_s > EDGE_S) & (times_s < duration_s - EDGE_S)


def boundaries(segments: Sequence[Segment], duration_s: float) -> Floats:
    """Where any segment starts or ends, but for the first and last 2 s of the audio."""
    edges_s = np.unique(np.round([segment[:2] for segment in segments], 5))
    return edges_s[is_inner(edges_s, duration_s)]


def matches(true_s: Floats, found_s: Floats, window_s: float) -> Ints:
    """The largest one-to-one matching within the window, as rows of (true, found) indices."""
    pairs = mir_eval.util.match_events(true_s, found_s, window_s)
    return np.array(pairs, dtype=np.int64).reshape(-1, 2)


def boundary_f(true_s: Floats, found_s: Floats, window_s: float) -> float:
    """F-measure of one-to-one matches. Finding none where there are none is right."""
    total = len(true_s) + len(found_s)
    return 2 * len(matches(true_s, found_s, window_s)) / total if total else 1.0


def pairwise_f(true: Sequence[Segment], found: Sequence[Segment]) -> float:
    """F-measure over the pairs of instants, 0.5 s apart, that share a label.

    Primes are ignored and case is not. Instants that either side leaves unlabelled, or labels
    as unknown with a leading `?`, are left out.
    """
    end_s = max((segment.end_s for segment in true), default=0.0)
    times_s = np.arange(int(end_s / LABEL_GRID_S)) * LABEL_GRID_S
    classes = np.stack([_classes(true, times_s), _classes(found, times_s)])
    classes = classes[:, (classes >= 0).all(axis=0)]
    shared = [len(np.unique(row)) < len(row) for row in classes]
    if not all(shared):
        return 0.0 if shared[0] else math.nan
    # The instants that remain are laid end to end, one to a second, for mir_eval to sample.
    spans = np.arange(classes.shape[1])[:, None] + np.array([0.0, 1.0])
    true_labels, found_labels = classes.astype(str).tolist()
    return float(mir_eval.segment.pairwise(spans, true_labels, spans, found_labels, 1.0)[2])


def beat_f(true_s: Floats, found_s: Floats) -> float:
    """mir_eval's F-measure at 70 ms, from 5 s on. It serves for bar lines too."""
    true_s, found_s = mir_eval.beat.trim_beats(true_s), mir_eval.beat.trim_beats(found_s)
    if not len(true_s):
        return math.nan
    return float(mir_eval.beat.f_measure(true_s, found_s, BEAT_WINDOW_S)) if len(found_s) else 0.0


def lateness_ms(true_s: Floats, found_s: Floats) -> Floats:
    """How late each found time is, of those within 70 ms of a true one."""
    true, found = matches(true_s, found_s, BEAT_WINDOW_S).T
    return np.asarray(1000 * (found_s[found] - true_s[true]))


def share_near(true_s: Floats, found_s: Floats, window_s: float) -> float:
    """The share of true times that have a found one within the window."""
    if not len(true_s):
        return math.nan
    return float((np.abs(true_s[:, None] - found_s) <= window_s).any(axis=1).mean())


def main_metre(beats_s: Floats, bars_s: Floats) -> int:
    """The commonest number of beats between bar lines; 0 without a whole bar."""
    counts = Counter(np.diff(np.searchsorted(beats_s, bars_s - BAR_SLACK_S)).tolist())
    return max(counts, key=counts.__getitem__, default=0)


def median_bars(edges_s: Floats, bars_s: Floats) -> float:
    """The median number of bars that start between one edge and the next."""
    if not len(bars_s):
        return math.nan
    return median(np.diff(np.searchsorted(bars_s, edges_s - BAR_SLACK_S)))


def median(values: Floats | Ints) -> float:
    return float(np.median(values)) if len(values) else math.nan


def _classes(segments: Sequence[Segment], times_s: Floats) -> Ints:
    """A number for the label at each time, or -1 where it is not known."""
    classes = np.full(len(times_s), -1)
    numbers: dict[str, int] = {}
    for start_s, end_s, label in segments:
        if not label.startswith("?"):
            number = numbers.setdefault(label.rstrip("'"), len(numbers))
            classes[(times_s >= start_s) & (times_s < end_s)] = number
    return classes
