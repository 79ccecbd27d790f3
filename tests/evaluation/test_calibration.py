import numpy as np
import pytest

from dalsegno_training.evaluation.calibration import (
    Bin,
    Outcome,
    calibration_error,
    outcomes,
    reliability,
)


def test_each_inner_boundary_is_right_or_wrong(piece_with, analysis_with):
    true = [{"level": "section", "segments": [(0, 20, "A"), (20, 60, "B")]}]
    piece = piece_with(duration=60, annotations=true)
    found = analysis_with(
        [(0, 10, "A", 1), (10, 20.3, "B", 0.4), (20.3, 59, "C", 0.9), (59, 60, "D")]
    )
    assert outcomes(piece, found, "section") == [(0.4, False), (0.9, True)]
    assert outcomes(piece, found, "phrase") == []


def test_bins_and_their_error():
    bins = reliability([Outcome(1, True), Outcome(0.25, False), Outcome(1, False)])
    assert bins == [Bin(0.2, 0.4, 1, 0.25, 0), Bin(0.8, 1, 2, 1, 0.5)]
    assert calibration_error(bins) == pytest.approx((0.25 + 2 * 0.5) / 3)
    assert reliability([]) == []


@pytest.mark.parametrize(("power", "expected"), [(1, 0), (2, 1 / 2 - 1 / 3)])
def test_the_error_is_the_mean_overconfidence(power, expected):
    confidences, draws = np.random.default_rng(0).random((2, 20_000))
    pooled = [Outcome(c, draw < c**power) for c, draw in zip(confidences, draws, strict=True)]
    assert calibration_error(reliability(pooled)) == pytest.approx(expected, abs=0.01)
