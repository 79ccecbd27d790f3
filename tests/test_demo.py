import numpy as np
import pytest

from dalsegno.demo import compose

BAR_FRAMES = 84000  # four beats at 126 bpm and 44.1 kHz


def bars(piece, first, count):
    return piece.samples[first * BAR_FRAMES : (first + count) * BAR_FRAMES].ravel()


def test_the_piece_is_forty_bars_of_unclipped_stereo(piece):
    assert piece.samples.shape == (40 * BAR_FRAMES, 2)
    assert piece.samples.dtype == np.float32
    assert np.abs(piece.samples).max() == pytest.approx(0.8)
    assert piece.bars_s * 44100 == pytest.approx(np.arange(40) * BAR_FRAMES)
    starts = [section.start_s * 44100 / BAR_FRAMES for section in piece.sections]
    assert starts == pytest.approx([0, 4, 12, 20, 28, 36])


def test_the_piece_is_the_same_every_time(piece):
    assert np.array_equal(compose().samples, piece.samples)


def test_the_audio_repeats_where_the_labels_say(piece):
    a, b, varied_a, second_b = (bars(piece, first + 1, 7) for first in (4, 12, 20, 28))
    assert [section.label for section in piece.sections[1:5]] == ["A", "B", "A'", "B"]
    assert np.allclose(b, second_b, atol=1e-5)
    assert 0.8 < np.corrcoef(a, varied_a)[0, 1] < 0.99
    assert abs(np.corrcoef(a, b)[0, 1]) < 0.4


def test_something_is_struck_on_every_beat_of_the_themes(piece):
    slope = np.diff(piece.samples[:, 0]) ** 2
    for frame in np.round(piece.beats_s[16:144] * 44100).astype(int):
        assert slope[frame : frame + 200].sum() > 2 * slope[frame - 200 : frame].sum()
