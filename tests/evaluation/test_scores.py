import numpy as np
import pytest

from dalsegno_training.evaluation.scores import score, summarise

BEATS = np.arange(0, 60, 0.5)
FORM = [(0, 20, "A"), (20, 40, "B"), (40, 60, "A")]


def annotated(level, *forms, **facts):
    annotations = [{"level": level, "segments": form} for form in forms]
    return {"duration": 60, "annotations": annotations, **facts}


def test_a_perfect_analysis_scores_perfectly(piece_with, analysis_with):
    piece = piece_with(**annotated("section", FORM, beats=BEATS, downbeats=BEATS[::4]))
    assert score(piece, analysis_with(FORM, beats=BEATS, bars=BEATS[::4])) == {
        "section_f_0.5s": 1,
        "section_f_3s": 1,
        "section_label_f": 1,
        "beat_f": 1,
        "downbeat_f": 1,
        "metre_right": 1,
        "bar_error_ms": 0,
        "bar_late_ms": 0,
        "has_grid": 1,
    }


def test_no_grid_scores_zero_and_has_no_error_to_measure(piece_with, analysis_with):
    piece = piece_with(duration=60, beats=BEATS, downbeats=BEATS[::4])
    expected = {"beat_f": 0, "downbeat_f": 0, "metre_right": 0, "has_grid": 0}
    assert score(piece, analysis_with()) == expected


def test_early_bars_of_half_the_length(piece_with, analysis_with):
    piece = piece_with(duration=60, beats=BEATS, downbeats=BEATS[::4])
    scores = score(piece, analysis_with(beats=BEATS - 0.004, bars=BEATS[::2] - 0.004))
    assert scores["downbeat_f"] == pytest.approx(2 / 3)
    assert scores["metre_right"] == 0
    assert (scores["bar_error_ms"], scores["bar_late_ms"]) == pytest.approx((4, -4))


def test_unusable_labels_leave_the_boundaries(piece_with, analysis_with):
    piece = piece_with(**annotated("section", FORM, labels_usable=False))
    found = [(0, 21, "A"), (21, 40, "B"), (40, 60, "C")]
    assert score(piece, analysis_with(found)) == {"section_f_0.5s": 0.5, "section_f_3s": 1}


def test_phrases_are_scored_against_the_first_annotator(piece_with, analysis_with):
    piece = piece_with(**annotated("phrase", FORM, [(0, 30, "A"), (30, 60, "B")]))
    assert score(piece, analysis_with(phrases=FORM))["phrase_f_0.5s"] == 1


def test_one_off_phrases_are_not_alike(piece_with, analysis_with):
    piece = piece_with(**annotated("phrase", [(0, 30, "X"), (30, 60, "X")]))
    found = analysis_with(phrases=[(0, 30, "a"), (30, 60, "b")])
    assert score(piece, found)["phrase_label_f"] == 1


def test_a_module_is_scored_by_its_patterns(piece_with, analysis_with):
    piece = piece_with(duration=32, orders=[[0, 0, 64], [8, 1, 64], [16, 0, 64], [24.1, 2, 64]])
    scores = score(piece, analysis_with(bars=np.arange(0, 32, 2) + 0.02))
    assert (scores["patterns_on_bars"], scores["bars_per_pattern"]) == (0.75, 4)


@pytest.mark.parametrize(("loop_s", "expected"), [(20.04, 1), (20.06, 0), (3.9, None), (0, None)])
def test_a_loop_start_counts_from_four_seconds_in(piece_with, analysis_with, loop_s, expected):
    piece = piece_with(loop_start=round(loop_s * 48000), sample_rate=48000)
    scores = score(piece, analysis_with(phrases=FORM, bars=BEATS[::4]))
    assert scores.get("loop_on_phrase") == expected
    assert scores["bars_per_phrase"] == 10


@pytest.mark.parametrize(("bars", "expected"), [([], 1), ([12.0], 0)])
def test_one_bar_line_is_too_many_for_a_beatless_clip(piece_with, analysis_with, bars, expected):
    assert score(piece_with(beatless=True), analysis_with(bars=bars)) == {"no_grid": expected}


def test_a_summary_is_over_the_tracks_that_have_each_score():
    tracks = [{"beat_f": 1, "bar_error_ms": 1}, {"beat_f": 0, "bar_error_ms": 2}]
    assert summarise([*tracks, {"bar_error_ms": 60}]) == {"beat_f": 0.5, "bar_error_ms": 2}
    assert summarise([]) == {}
