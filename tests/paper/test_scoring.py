import numpy as np
import pytest

from dalsegno_training.paper.peaks import PeakRule
from dalsegno_training.paper.scoring import score_rows, score_track, tune_rule
from dalsegno_training.paper.tracks import STEP_S, Track


def logits_with(peaks: dict[float, float]) -> np.ndarray:
    logits = np.full(round(60 / STEP_S), -9, np.float32)
    for at_s, height in peaks.items():
        logits[round(at_s / STEP_S)] = height
    return logits


def track_with(*boundaries_s: float) -> Track:
    return Track("set", "piece", np.zeros((0, 98)), np.array(boundaries_s), 60.0)


def test_a_boundary_is_the_highest_step_in_reach_and_over_the_threshold():
    logits = logits_with({1: 5, 10: 2, 12: 1, 20: -1, 30: 40, 31: 50})
    assert PeakRule(3, 0.5).pick(logits, 60) == pytest.approx([10, 31], abs=STEP_S)


def test_a_flat_top_is_one_boundary_and_a_flat_curve_has_none():
    logits = logits_with({})
    assert len(PeakRule(3, 0).pick(logits, 60)) == 0
    logits[500:504] = 1
    assert PeakRule(3, 0.5).pick(logits, 60) == pytest.approx([500 * 512 / 22050])


@pytest.mark.parametrize(
    ("true_s", "found_s", "expected"),
    [
        ([10, 20, 30, 40], [10.2, 22, 50], (2 / 3, 1 / 2, 4 / 7, 2 / 7)),
        ([10], [], (0, 0, 0, 0)),
        ([], [], (1, 1, 1, 1)),
    ],
)
def test_scores_of_one_track(true_s, found_s, expected):
    assert score_track(np.array(true_s), np.array(found_s)) == pytest.approx(expected)


def test_tuning_drops_weak_peaks_and_close_neighbours():
    logits = logits_with({10: 2, 15: 1.9, 30: 2, 50: -1})
    rule = tune_rule([(track_with(10, 30), logits)])
    assert rule.pick(logits, 60) == pytest.approx([10, 30], abs=STEP_S)


def test_rows_hold_the_mean_and_deviation_over_tracks():
    heard = [(track_with(10), logits_with({at_s: 3})) for at_s in (12, 40)]
    assert list(score_rows(heard, PeakRule(3, 0.5))) == [
        ["set", "2", "0.500 (0.50)", "0.500 (0.50)", "0.500 (0.50)", "0.000 (0.00)"]
    ]
