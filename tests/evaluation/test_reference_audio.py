import shutil

import numpy as np
import pytest
import soundfile

from dalsegno.errors import CorpusError
from dalsegno_training.corpus.pieces import read_set
from dalsegno_training.evaluation.constructed.clips import Clip, Note, Performance, write_clip
from dalsegno_training.evaluation.reference_audio import FLUID_R3, is_empty, read_audio

needs_fluidsynth = pytest.mark.skipif(
    not (shutil.which("fluidsynth") and FLUID_R3.exists()), reason="needs fluidsynth and FluidR3"
)


def midi_piece(folder, notes):
    write_clip(Clip(Performance({0: 0}, notes), {"duration": 1.5}), folder, "tune", "test")
    return read_set(folder, "test")[0]


def test_an_intro_and_its_loop_are_joined(tmp_path, piece_with):
    files = [tmp_path / "a.intro.wav", tmp_path / "a.loop.wav"]
    soundfile.write(files[0], [0.25, 0.25], 48000)
    soundfile.write(files[1], [-0.5], 48000)
    samples, rate = read_audio(piece_with(files=files), tmp_path)
    assert (samples.tolist(), rate) == ([[0.25], [0.25], [-0.5]], 48000)


@needs_fluidsynth
def test_midi_sounds_on_time_is_cut_to_length_and_is_rendered_once(tmp_path):
    piece = midi_piece(tmp_path, [Note(1.0, 2.0, 9, 37, 120)])
    samples, rate = read_audio(piece, tmp_path / "cache")
    assert (samples.shape, rate) == ((66150, 2), 44100)
    assert np.argmax(np.abs(samples[:, 0]) > 0.001) / rate == pytest.approx(1.0, abs=0.008)
    assert not is_empty(samples)

    piece.files[0].unlink()
    assert np.array_equal(read_audio(piece, tmp_path / "cache")[0], samples)


@needs_fluidsynth
def test_midi_without_notes_is_empty(tmp_path):
    assert is_empty(read_audio(midi_piece(tmp_path, []), tmp_path / "cache")[0])


def test_a_missing_soundfont_is_refused_and_nothing_is_cached(tmp_path):
    with pytest.raises(CorpusError, match=r"absent\.sf2: no such soundfont"):
        read_audio(midi_piece(tmp_path, []), tmp_path / "cache", tmp_path / "absent.sf2")
    assert not list((tmp_path / "cache").rglob("*.wav"))
