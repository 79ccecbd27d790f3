import mido
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dalsegno_training.corpus.arrange import follow, rearrange
from dalsegno_training.corpus.labels import label_piece
from dalsegno_training.corpus.score import VOLUME, read_score

BEATS_S = np.arange(8) / 2


def test_in_every_form_and_metre_each_note_lands_on_the_beat_that_has_its_labels(tune):
    written, score = label_piece(tune), read_score(tune.files[0])
    bar_lengths, forms = set(), set()
    for seed in range(200):
        plan, labels = rearrange(written, np.random.default_rng(seed))
        notes, _ = follow(score, written["time_s"], plan)
        assert notes["start"] == pytest.approx(np.arange(len(labels)))
        source = notes["pitch"] - 50
        assert labels["section_label"].tolist() == np.array([0, 1, 0, 2])[source // 8].tolist()
        assert np.all(source[labels["downbeat"] == 1] % 4 == 0)
        assert np.array_equal(labels["section"] == 1, source % 8 == 0)
        bar_lengths |= set(np.diff(np.flatnonzero(labels["downbeat"])))
        forms.add(tuple(source[labels["section"] == 1]))
    assert bar_lengths == {3, 4, 5, 6, 7}
    assert len(forms) > 5
    assert np.array_equal(written, label_piece(tune))


@given(plan=st.lists(st.integers(0, 31), min_size=1, max_size=40))
def test_any_order_of_beats_plays_their_notes_in_that_order(tune, plan):
    notes, _ = follow(read_score(tune.files[0]), tune.times("beats"), np.array(plan))
    assert (notes["pitch"] - 50).tolist() == plan
    assert notes["start"] == pytest.approx(np.arange(len(plan)))
    assert notes["end"] == pytest.approx(np.arange(len(plan)) + 0.25)


def test_a_note_played_early_moves_with_its_beat_and_a_long_one_stops_at_the_cut(write_midi):
    score = read_score(write_midi([(0, 7, 60), (3.95, 4.5, 62)]))
    notes, _ = follow(score, BEATS_S, np.array([0, 1, 4, 5]))
    assert notes["start"] == pytest.approx([0, 1.95])
    assert notes["end"] == pytest.approx([2, 2.5], abs=0.15)


def test_after_a_jump_the_volume_is_what_it_was_at_that_place(write_midi):
    moves = [(at, mido.Message("control_change", control=7, value=10 * at)) for at in (1, 2, 3)]
    _, controls = follow(read_score(write_midi([(0, 8, 60)], moves)), BEATS_S, np.array([6, 7]))
    [volume] = controls[controls["number"] == VOLUME]
    assert volume["value"] == 30
    assert volume["start"] <= 0
