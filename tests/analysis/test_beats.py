import numpy as np
import pytest

from dalsegno.analysis.beats import track_beats
from dalsegno.analysis.features import STEPS_PER_S
from dalsegno.analysis.tempo import beat_periods

TWO_TEMPOS_S = np.concatenate([np.arange(0.3, 30, 0.6), np.arange(30.3, 60, 0.4)])


@pytest.mark.parametrize("bpm", [60, 97, 133, 200])
def test_steady_beats_are_placed_more_finely_than_a_step(rhythm_of, bpm):
    beats_s = 0.21 + np.arange(48) * 60 / bpm
    evidence = rhythm_of(beats_s, beats_s[-1] + 0.2)
    assert 60 * STEPS_PER_S / beat_periods(evidence) == pytest.approx(bpm, rel=0.025)
    assert track_beats(evidence).times_s == pytest.approx(beats_s, abs=0.004)


def test_a_change_of_tempo_is_followed(rhythm_of):
    evidence = rhythm_of(TWO_TEMPOS_S, 60.1)
    periods_s = beat_periods(evidence) / STEPS_PER_S
    assert periods_s[: int(26 * STEPS_PER_S)] == pytest.approx(0.6, rel=0.025)
    assert periods_s[int(34 * STEPS_PER_S) :] == pytest.approx(0.4, rel=0.025)
    assert track_beats(evidence).times_s == pytest.approx(TWO_TEMPOS_S, abs=0.004)


def test_rubato_is_followed(rhythm_of):
    beats_s = np.cumsum(0.5 + 0.04 * np.sin(np.arange(80) / 4)) - 0.3
    found = track_beats(rhythm_of(beats_s, beats_s[-1] + 0.2))
    assert found.times_s == pytest.approx(beats_s, abs=0.004)


def test_the_beat_is_counted_through_a_bars_rest_and_marked_as_weak_there(rhythm_of):
    beats_s = np.arange(0.2, 30, 0.5)
    found = track_beats(rhythm_of(beats_s, 29.9, silent_beats_s=beats_s[20:24]))
    assert found.times_s == pytest.approx(beats_s, abs=0.05)
    assert np.flatnonzero(found.strength_at(beats_s) < 0.5).tolist() == [20, 21, 22, 23]
