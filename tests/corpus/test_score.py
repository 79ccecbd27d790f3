import mido
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dalsegno.errors import CorpusError
from dalsegno_training.corpus.score import BEND, read_score


def tempo(quarter_s):
    return mido.MetaMessage("set_tempo", tempo=round(quarter_s * 1e6))


def metre(count, unit):
    return mido.MetaMessage("time_signature", numerator=count, denominator=unit)


def control(number, value, channel=0):
    return mido.Message("control_change", control=number, value=value, channel=channel)


def test_a_note_held_across_a_tempo_change_takes_time_from_both_tempos(write_midi):
    score = read_score(write_midi([(1, 3, 60), (3, 4, 62)], [(2, tempo(1))]))
    assert score.notes["start"] == pytest.approx([0.5, 2])
    assert score.notes["end"] == pytest.approx([2, 3])
    assert score.beats_s == pytest.approx([0, 0.5, 1, 2, 3])
    assert score.downbeats_s == pytest.approx([0, 3])


@settings(max_examples=30)
@given(st.lists(st.integers(200, 1500), min_size=1, max_size=12))
def test_each_beat_falls_at_the_sum_of_the_beats_before_it(write_midi, lengths_ms):
    notes = [(beat, beat + 1, 60) for beat in range(len(lengths_ms))]
    changes = [(beat, tempo(ms / 1000)) for beat, ms in enumerate(lengths_ms)]
    score = read_score(write_midi(notes, changes))
    expected_s = np.cumsum([0, *lengths_ms]) / 1000
    assert score.beats_s == pytest.approx(expected_s)
    assert score.notes["start"] == pytest.approx(expected_s[:-1])
    assert score.notes["end"] == pytest.approx(expected_s[1:])


def test_the_pedal_holds_the_notes_of_its_own_channel_until_it_lifts(write_midi):
    pedal = [(0.5, control(64, 127)), (4, control(64, 0)), (4.5, control(64, 127, channel=1))]
    pedal.append((8, control(64, 0, channel=1)))
    notes = [(0, 0.25, 60), (0, 1, 62), (2, 3, 64), (3, 5, 65)]
    assert read_score(write_midi(notes, pedal)).notes["end"] == pytest.approx([0.125, 2, 2, 2.5])


def test_a_note_struck_again_as_it_rings_on_the_pedal_is_not_cut_by_its_first_self(write_midi):
    # A synthesiser's note-off ends every note of that pitch.
    pedal = [(0, control(64, 127)), (3, control(64, 0))]
    notes = read_score(write_midi([(0, 1, 60), (2, 6, 60)], pedal)).notes
    assert notes["end"] == pytest.approx([1, 3])


def test_a_note_on_of_no_velocity_ends_a_note(write_midi):
    events = [(at, mido.Message("note_on", note=60, velocity=v)) for at, v in ((1, 90), (4, 0))]
    assert read_score(write_midi([], events)).notes.tolist() == [(0.5, 2, 0, 60, 90, 0)]


def test_programs_volume_and_bends_are_kept(write_midi):
    events = [
        (1, mido.Message("program_change", program=40)),
        (1, control(7, 33)),
        (2, mido.Message("pitchwheel", pitch=-8192)),
    ]
    score = read_score(write_midi([(0, 1, 60), (2, 3, 60)], events))
    assert score.notes["program"].tolist() == [0, 40]
    assert score.controls.tolist() == [(0.5, 0, 7, 33), (1, 0, BEND, 0)]


@pytest.mark.parametrize(
    ("count", "unit", "beat_s", "bar_s"),
    [(3, 4, 0.5, 1.5), (2, 2, 1, 2), (7, 8, 0.25, 1.75), (6, 8, 0.75, 1.5), (12, 8, 0.75, 3)],
)
def test_beats_follow_the_metre_and_are_dotted_in_compound_time(
    write_midi, count, unit, beat_s, bar_s
):
    score = read_score(write_midi([(0, 24, 60)], [(0, metre(count, unit))]))
    assert score.beats_s[:4] == pytest.approx(np.arange(4) * beat_s)
    assert score.downbeats_s[:4] == pytest.approx(np.arange(4) * bar_s)


def test_a_change_of_metre_starts_a_bar(write_midi):
    score = read_score(write_midi([(0, 14, 60)], [(8, metre(3, 4))]))
    assert score.downbeats_s == pytest.approx([0, 2, 4, 5.5, 7])


def test_a_change_of_metre_after_the_last_note_adds_no_beats(write_midi):
    score = read_score(write_midi([(0, 4, 60)], [(16, metre(3, 4))]))
    assert score.beats_s == pytest.approx([0, 0.5, 1, 1.5, 2])


def test_sixteenths_and_triplets_are_on_the_grid_and_loose_notes_are_not(write_midi):
    notes = [(start, start + 0.1, 60) for start in (0, 1.25, 2 + 1 / 3, 3.125)]
    assert read_score(write_midi(notes)).on_grid == 0.75


def test_a_file_with_no_notes_is_refused(write_midi):
    with pytest.raises(CorpusError, match=r"tune\.mid: the file holds no notes"):
        read_score(write_midi([]))


@pytest.mark.parametrize("division", [b"\0\0", b"\xe7\x28"], ids=["zero", "smpte"])
def test_a_file_that_is_not_timed_in_beats_is_refused(write_midi, division):
    path = write_midi([(0, 1, 60)])
    path.write_bytes(path.read_bytes()[:12] + division + path.read_bytes()[14:])
    with pytest.raises(CorpusError, match="not timed in beats"):
        read_score(path)


@settings(max_examples=40)
@given(st.data())
def test_a_file_cut_anywhere_is_refused_by_name(write_midi, data):
    path = write_midi([(0, 1, 60), (1, 2, 62)], [(0, metre(3, 4)), (1, tempo(0.4))])
    whole = path.read_bytes()
    path.write_bytes(whole[: data.draw(st.integers(0, len(whole) - 1))])
    with pytest.raises(CorpusError, match=r"tune\.mid: not a MIDI file"):
        read_score(path)
