import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from dalsegno.analysis.heads import ROLES
from dalsegno.arrays import nearest
from dalsegno_training.corpus.labels import label_piece
from dalsegno_training.corpus.pieces import Piece


def labelled(level, names, bars=4, **facts):
    """A segment of `bars` bars of four for each name, with a beat a second."""
    size = 4 * bars
    # People's marks are a little off the beat.
    segments = [[i * size - 0.2, (i + 1) * size, name] for i, name in enumerate(names)]
    beats = list(range(size * len(names)))
    annotations = [{"level": level, "segments": segments}]
    facts |= {"beats": beats, "downbeats": beats[::4], "annotations": annotations}
    return label_piece(Piece("set", "piece", [], facts))


@given(st.sets(st.integers(0, 100), min_size=1), st.integers(-20, 120))
def test_no_time_is_closer_than_the_nearest(times, target):
    times = np.array(sorted(times), float)
    assert abs(times[nearest(times, target)] - target) == np.abs(times - target).min()


def test_sections_are_marked_on_their_nearest_beats_with_labels_and_roles():
    labels = labelled("section", ["intro", "A", "break", "A'", "outro"])
    assert np.flatnonzero(labels["downbeat"]).tolist() == list(range(0, 80, 4))
    assert np.flatnonzero(labels["section"]).tolist() == [0, 16, 32, 48, 64]
    assert labels["section_label"].tolist() == np.repeat([0, 1, 2, 1, 3], 16).tolist()
    roles = [ROLES[role] for role in labels["role"][::16]]
    assert roles == ["intro", "theme", "transition", "theme", "outro"]


def test_unknown_and_unusable_labels_keep_their_boundaries_but_match_nothing():
    assert labelled("section", ["A", "?1", "A"])["section_label"][::16].tolist() == [0, -1, 0]
    unusable = labelled("section", "AB", labels_usable=False)
    assert set(unusable["section_label"]) == set(unusable["role"]) == {-1}
    assert np.flatnonzero(unusable["section"]).tolist() == [0, 16]


def test_two_phrases_called_x_are_not_the_same_music():
    assert labelled("phrase", "xAxA")["phrase_label"][::16].tolist() == [0, 1, 2, 1]


def test_phrases_derived_from_sections_count_for_less_and_are_surest_at_eight_bars():
    labels = labelled("section", "A", bars=16)
    assert np.flatnonzero(labels["phrase"]).tolist() == [0, 16, 32, 48]
    assert labels["phrase"][0] > labels["phrase"][32] > labels["phrase"][16]
    assert 0 < labels["phrase_weight"].max() < labels["section_weight"].min()


def test_a_run_of_like_phrases_is_one_section():
    labels = labelled("phrase", "AABBA")
    assert np.flatnonzero(labels["section"] == 1).tolist() == [0, 32, 64]
    assert 0 < labels["section_weight"].max() < labels["phrase_weight"].min()
