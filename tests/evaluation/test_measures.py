import math
from itertools import pairwise

import mir_eval
import numpy as np
import pytest

from dalsegno_training.corpus.pieces import Segment
from dalsegno_training.evaluation import measures

NONE = np.zeros(0)


def form(labels, length_s=1.0):
    return [Segment(i * length_s, (i + 1) * length_s, x) for i, x in enumerate(labels.split())]


def random_form(rng):
    edges = np.concatenate([[0], np.sort(rng.uniform(3, 57, rng.integers(1, 9))), [60]]).round(3)
    return [Segment(a, b, str(rng.choice(list("ABC")))) for a, b in pairwise(edges)]


def test_boundaries_near_either_end_are_left_out():
    segments = [Segment(1.9, 2.1, "A"), Segment(2.1, 30, "B"), Segment(30, 58.1, "C")]
    assert measures.boundaries(segments, 60).tolist() == [2.1, 30]


def test_an_annotation_that_starts_late_and_ends_early_has_both_boundaries():
    assert measures.boundaries([Segment(5, 50, "A")], 60).tolist() == [5, 50]


@pytest.mark.parametrize(
    ("true", "found", "window_s", "expected"),
    [
        ([], [], 0.5, 1),
        ([10], [], 0.5, 0),
        ([], [10], 0.5, 0),
        ([10, 20], [10, 20], 0.5, 1),
        ([10, 20, 30], [10.4, 22], 0.5, 0.4),  # precision 1/2, recall 1/3
        ([10, 20, 30], [10.4, 22], 3, 0.8),  # precision 1, recall 2/3
        ([10], [9.9, 10.1], 0.5, 2 / 3),  # one true boundary is found once
    ],
)
def test_boundary_f(true, found, window_s, expected):
    assert measures.boundary_f(np.array(true), np.array(found), window_s) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("true", "found", "expected"),
    [
        ("A B A", "x y x", 1),
        ("A B A'", "x y x''", 1),
        # Two instants to a segment: 6 + 1 true pairs, of the 15 that one label makes.
        ("A B A", "x x x", 2 * 7 / (7 + 15)),
        ("A B A", "x y z", 2 * 3 / (7 + 3)),
        ("A a", "x x", 2 * 2 / (2 + 6)),
        ("A ?1 A ?1", "x x x y", 1),
    ],
)
def test_pairwise_f(true, found, expected):
    assert measures.pairwise_f(form(true), form(found)) == pytest.approx(expected)


def test_time_before_the_annotation_is_not_a_class_of_its_own():
    assert measures.pairwise_f(form("A A B")[1:], form("y x y")) == 1


@pytest.mark.parametrize("true", ["", "?0 ?1"])
def test_labels_cannot_be_scored_when_none_is_known(true):
    assert math.isnan(measures.pairwise_f(form(true), form("A B")))


@pytest.mark.parametrize("seed", range(20))
def test_plain_segmentations_score_as_in_mir_eval(seed):
    rng = np.random.default_rng(seed)
    true, found = random_form(rng), random_form(rng)
    spans = [np.array([segment[:2] for segment in side]) for side in (true, found)]
    labels = [[segment.label for segment in side] for side in (true, found)]

    labelling = mir_eval.segment.pairwise(spans[0], labels[0], spans[1], labels[1], frame_size=0.5)
    assert measures.pairwise_f(true, found) == pytest.approx(labelling[2])
    detection = mir_eval.segment.detection(*spans, window=3, trim=True)
    edges = [measures.boundaries(side, 60) for side in (true, found)]
    assert measures.boundary_f(*edges, 3) == pytest.approx(detection[2])


def test_beat_f_allows_70_ms_and_ignores_the_first_five_seconds():
    beats = np.arange(0, 25, 0.5)
    assert measures.beat_f(beats, beats[10:] + 0.06) == 1
    assert measures.beat_f(beats, beats + 0.08) == 0
    assert measures.beat_f(beats, beats[::2]) == pytest.approx(2 / 3)
    assert measures.beat_f(beats, NONE) == 0
    assert math.isnan(measures.beat_f(NONE, beats))


def test_lateness_is_of_matched_times_only():
    found = np.array([0.003, 1.99, 4.5])
    assert measures.lateness_ms(np.array([0, 2, 4]), found) == pytest.approx([3, -10])
    assert len(measures.lateness_ms(np.array([0, 2]), NONE)) == 0


def test_share_near():
    true = np.array([0, 8, 16, 24])
    assert measures.share_near(true, np.array([0.02, 7.98, 16.04]), 0.03) == 0.5
    assert measures.share_near(true, NONE, 0.03) == 0
    assert math.isnan(measures.share_near(NONE, true, 0.03))


def test_the_main_metre_is_the_commonest_bar():
    assert measures.main_metre(np.arange(20.0), np.array([1, 5, 8, 11, 14, 16])) == 3
    assert measures.main_metre(NONE, NONE) == 0


def test_a_bar_line_a_little_early_counts_in_the_span_that_it_opens():
    assert measures.median_bars(np.array([2, 8]), np.array([1.99, 4, 6, 8.01])) == 3
    assert math.isnan(measures.median_bars(np.array([2, 8]), NONE))
