import numpy as np
import pytest

from dalsegno.analysis.features import RATE
from dalsegno.errors import CorpusError
from dalsegno_training.corpus.native import load_library
from dalsegno_training.corpus.score import BEND, CONTROL, DRUMS, NOTE
from dalsegno_training.corpus.synth import play

NO_CONTROLS = np.zeros(0, CONTROL)
FLUTE_A4 = np.array([(0, 2, 0, 69, 100, 73)], NOTE)
FULL_BEND = np.array([(0, 0, BEND, 16383)], CONTROL)


def test_strokes_sound_within_ten_milliseconds_of_their_times(soundfont, onsets_near):
    times_s = np.array([0.2, 1.013, 2.5, 3.777])
    claves = np.array([(at, at + 0.1, DRUMS, 75, 100, 0) for at in times_s], NOTE)
    samples = play(claves, NO_CONTROLS, soundfont, 4.5)
    assert len(samples) / RATE == pytest.approx(4.5, abs=0.005)
    assert onsets_near(samples, RATE, times_s) == pytest.approx(times_s, abs=0.01)


@pytest.mark.parametrize(("controls", "hz"), [(NO_CONTROLS, 440), (FULL_BEND, 493.9)])
def test_a_note_has_its_pitch_and_a_full_bend_adds_a_tone(soundfont, controls, hz):
    spectrum = np.abs(np.fft.rfft(play(FLUTE_A4, controls, soundfont, 1)[:RATE]))
    assert spectrum[:700].argmax() == pytest.approx(hz, rel=0.01)


def test_nothing_of_one_piece_is_heard_in_the_next(soundfont):
    first = play(FLUTE_A4, NO_CONTROLS, soundfont, 0.5)
    play(np.array([(0, 9, 0, 40, 127, 19)], NOTE), FULL_BEND, soundfont, 0.31)
    assert np.array_equal(play(FLUTE_A4, NO_CONTROLS, soundfont, 0.5), first)


@pytest.mark.usefixtures("soundfont")
def test_a_file_that_is_no_soundfont_is_named(tmp_path):
    (tmp_path / "a.sf2").write_text("not a soundfont")
    with pytest.raises(CorpusError, match=r"a\.sf2: fluidsynth cannot load"):
        play(FLUTE_A4, NO_CONTROLS, tmp_path / "a.sf2", 1)


def test_a_missing_library_names_the_package_to_install():
    with pytest.raises(CorpusError, match="apt install absent-package"):
        load_library("dalsegno-absent", "absent-package", {})
