import numpy as np
import pytest

import dalsegno

RATE = 44100
BAR = 84_000


@pytest.mark.parametrize("pause_s", [5, 20.3])
def test_a_long_silence_inside_the_music_is_a_section_with_no_beats(piece, pause_s):
    start, end = 20 * BAR, 20 * BAR + int(pause_s * RATE)
    silence = np.zeros((end - start, 2), np.float32)
    found = dalsegno.analyze(
        np.vstack([piece.samples[:start], silence, piece.samples[start:]]), RATE
    )
    for segments in (found.sections, found.phrases):
        [pause] = [segment for segment in segments if segment.label == "silence"]
        assert (pause.start, pause.end) == pytest.approx((start, end), abs=0.06 * RATE)
    assert [s.role for s in found.sections if s.label == "silence"] == ["silence"]
    expected = np.append(np.arange(0, start, BAR), end + np.arange(20) * BAR)
    assert found.bars == pytest.approx(expected, abs=0.004 * RATE)
    assert len(found.beats) == 160


def test_two_clicks_far_apart_are_no_theme():
    samples = np.zeros(10 * RATE, np.float32)
    samples[[0, -1]] = 1
    assert [section.role for section in dalsegno.analyze(samples, RATE).sections] == ["silence"]
