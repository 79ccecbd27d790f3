import ctypes.util
import struct

import numpy as np
import pytest

from dalsegno.analysis.features import RATE
from dalsegno.errors import CorpusError
from dalsegno_training.corpus.modules import MODULE_RATE, label_module, render_module
from dalsegno_training.corpus.pieces import Piece
from dalsegno_training.corpus.takes import perform

# ProTracker starts at six ticks of 20 ms to the row: 125 beats a minute, at four rows to the beat.
ROW_S = 0.12
needs_openmpt = pytest.mark.skipif(
    not ctypes.util.find_library("openmpt"), reason="needs Debian's libopenmpt0"
)


def piece_of(patterns, rows, files=(), row_s=ROW_S):
    edges_s = np.cumsum([0, *rows]) * row_s
    orders = list(zip(edges_s[:-1], patterns, rows, strict=True))
    return Piece("modules", "clicks", list(files), {"orders": orders, "duration": edges_s[-1]})


@pytest.fixture
def clicks(tmp_path):
    """A four-channel module that plays one pattern twice, with a click on every fourth row."""
    click = (100 * np.sin(np.arange(400)) * np.linspace(1, 0, 400)).astype(np.int8).tobytes()
    instruments = struct.pack(">22sHBBHH", b"click", len(click) // 2, 0, 64, 0, 1) + bytes(30 * 30)
    middle_c = struct.pack(">HBB", 428, 0x10, 0)
    pattern = (middle_c + bytes(12 + 3 * 16)) * 16
    path = tmp_path / "clicks.mod"
    path.write_bytes(bytes(20) + instruments + b"\2\x7f" + bytes(128) + b"M.K." + pattern + click)
    return piece_of([0, 0], [64, 64], [path])


@needs_openmpt
def test_a_module_plays_once_through_with_a_click_on_each_labelled_beat(clicks, onsets_near):
    samples, beats_s = render_module(clicks.files[0]), label_module(clicks)["time_s"]
    assert len(samples) / MODULE_RATE == pytest.approx(128 * ROW_S, abs=0.15)
    assert beats_s == pytest.approx(np.arange(32) * 0.48)
    assert onsets_near(samples, MODULE_RATE, beats_s) == pytest.approx(beats_s, abs=0.003)


@needs_openmpt
@pytest.mark.parametrize("seed", range(3))
def test_a_module_at_another_speed_takes_its_labels_along(clicks, seed):
    take = perform(clicks, None, np.random.default_rng(seed))
    beats_s = take.labels["time_s"]
    assert abs(beats_s[1] - 0.48) > 0.001
    around = np.round(beats_s[1:] * RATE).astype(int)[:, None] + np.arange(-2200, 2200)
    power = np.mean(take.samples[around] ** 2, axis=0).reshape(-1, 110).mean(axis=1)
    # In cells of 5 ms, of which the twentieth starts on the beat.
    assert np.diff(power).argmax() + 1 == 20


@needs_openmpt
def test_a_file_that_is_no_module_is_named(tmp_path):
    (tmp_path / "a.mod").write_text("not a module")
    with pytest.raises(CorpusError, match=r"a\.mod: libopenmpt cannot read"):
        render_module(tmp_path / "a.mod")


@needs_openmpt
def test_a_missing_module_is_named(tmp_path):
    with pytest.raises(CorpusError, match=r"a\.mod: cannot be read"):
        render_module(tmp_path / "a.mod")


def test_patterns_are_phrases_of_four_bars_labelled_by_their_number():
    labels = label_module(piece_of([3, 5, 3], [64] * 3))
    assert np.flatnonzero(labels["downbeat"]).tolist() == list(range(0, 48, 4))
    assert np.flatnonzero(labels["phrase"]).tolist() == [0, 16, 32]
    assert labels["phrase_label"][::16].tolist() == [3, 5, 3]


def test_rows_twice_as_quick_make_the_same_beat():
    labels = label_module(piece_of([0, 1], [64, 64], row_s=ROW_S / 2))
    assert labels["time_s"] == pytest.approx(np.arange(16) * 0.48)


def test_an_odd_pattern_has_no_weight_and_a_module_of_them_has_no_labels():
    weights = label_module(piece_of([0, 1, 0], [64, 48, 64]))["rhythm_weight"]
    assert weights.tolist() == [1] * 16 + [0] * 12 + [1] * 16
    assert label_module(piece_of([0, 1, 0], [48, 48, 64])) is None
