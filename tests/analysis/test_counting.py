import numpy as np
import pytest

from dalsegno.analysis.counting import count_in_four
from dalsegno.analysis.features import extract
from dalsegno.analysis.grid import BeatRun

RATE = 22050


def counted(bpm, beats_per_bar, clicks_per_beat):
    period_s = 60 / bpm
    beats_s = 0.5 + np.arange(24) * period_s
    samples = np.zeros((int((beats_s[-1] + 1) * RATE), 1), np.float32)
    clicks_s = np.arange(0.5, beats_s[-1], period_s / clicks_per_beat)
    samples[np.round(clicks_s * RATE).astype(int)] = 1
    bands = extract([samples], RATE).bands
    return count_in_four(BeatRun(beats_s, period_s), beats_s[::beats_per_bar], bands)


def test_a_slow_two_that_divides_evenly_is_counted_in_four():
    run = counted(60, 2, 2)
    assert run.period_s == 0.5
    assert run.times_s == pytest.approx(np.arange(0.5, 23.6, 0.5))


@pytest.mark.parametrize(
    "music", [(60, 2, 3), (60, 4, 2), (120, 2, 2)], ids=["six-eight", "ballad", "march"]
)
def test_other_music_keeps_its_beats(music):
    assert len(counted(*music).times_s) == 24
