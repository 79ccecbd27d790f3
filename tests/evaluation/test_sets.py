import json
from itertools import accumulate

import mido
import numpy as np
import pytest

from dalsegno.errors import CorpusError
from dalsegno_training.evaluation.constructed.beatless import TEXTURES
from dalsegno_training.evaluation.constructed.free_time import PLAYERS, improvise
from dalsegno_training.evaluation.sets import select_pieces


@pytest.fixture(scope="module")
def metres(tmp_path_factory):
    folder = tmp_path_factory.mktemp("metres")
    return {piece.name: piece for piece in select_pieces(folder, ["metres"], "validation", folder)}


def test_an_unknown_set_or_an_absent_split_is_refused(tmp_path):
    (tmp_path / "songs").mkdir()
    (tmp_path / "songs" / "a.json").write_text(json.dumps({"split": "train"}))
    with pytest.raises(CorpusError, match="Choose from beatless, metres, songs"):
        select_pieces(tmp_path, ["song"], "test", tmp_path)
    with pytest.raises(CorpusError, match="none of its pieces is in the test split"):
        select_pieces(tmp_path, ["songs"], "test", tmp_path)


def test_clips_are_the_same_every_time_and_differ_between_splits(metres, tmp_path):
    def music(pieces):
        return {piece.files[0].read_bytes() for piece in pieces}

    again, test = (select_pieces(tmp_path, ["metres"], s, tmp_path) for s in ("validation", "test"))
    assert music(again) == music(metres.values())
    assert len(music(again) | music(test)) == 48


@pytest.mark.parametrize("beats_per_bar", range(2, 8))
@pytest.mark.parametrize("manner", ["steady", "pickup", "tempo-change", "ritardando"])
def test_a_band_piece_is_what_its_name_and_its_labels_say(metres, beats_per_bar, manner):
    piece = metres[f"validation-{beats_per_bar}-{manner}"]
    beats, bars = piece.times("beats"), piece.times("downbeats")
    assert 40 <= piece.facts["duration"] <= 60
    assert set(np.diff(np.searchsorted(beats, bars))) == {beats_per_bar}
    assert (bars[0] > beats[0]) == (manner == "pickup")
    slowing = np.diff(beats)[-1] / np.diff(beats)[0]
    assert (abs(slowing - 1) < 0.01) == (manner in ("steady", "pickup"))

    messages = list(mido.MidiFile(piece.files[0]))
    timed = zip(accumulate(message.time for message in messages), messages, strict=True)
    notes = [(time, m) for time, m in timed if m.type == "note_on" and m.velocity]
    assert notes[0][0] == pytest.approx(beats[0], abs=1e-6)
    loud_bass = [time for time, note in notes if note.channel == 0 and note.velocity > 100]
    assert loud_bass == pytest.approx(bars, abs=1e-6)


@pytest.mark.parametrize("player", PLAYERS)
def test_free_time_playing_fits_no_tempo(player):
    notes = improvise(np.random.default_rng(0), PLAYERS[player], 600).notes
    onsets = np.unique([note.start_s for note in notes])
    hz = np.arange(0.7, 8, 0.0005)
    # 1 when every onset lies on one grid.
    assert np.abs(np.exp(2j * np.pi * np.outer(hz, onsets)).mean(axis=1)).max() < 0.3


@pytest.mark.parametrize("texture", TEXTURES)
def test_a_texture_is_finite_sound_of_the_length_asked_for(texture):
    sound = texture(np.random.default_rng(0), 5 * 44100)
    assert sound.shape == (5 * 44100,)
    assert 0 < sound.std() < np.inf
