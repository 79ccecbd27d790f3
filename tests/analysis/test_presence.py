"""Tracking, grids and presence together: which beats are kept."""

import numpy as np
import pytest

from dalsegno.analysis.beats import track_beats
from dalsegno.analysis.grid import fit_grids
from dalsegno.analysis.presence import keep_heard

STEADY_S = np.arange(0.2, 60, 0.5)


@pytest.fixture
def kept(rhythm_of):
    def kept(beats_s, free_s):
        """Between the two times of `free_s` the network hears neither beats nor a pulse."""
        unheard_s = beats_s[(beats_s >= free_s[0]) & (beats_s < free_s[1])]
        duration_s = beats_s[-1] + 0.2
        evidence = rhythm_of(beats_s, duration_s, free_s=free_s, silent_beats_s=unheard_s)
        tracked = track_beats(evidence)
        runs = keep_heard(
            fit_grids(tracked, np.ones(1), duration_s, duration_s), tracked, evidence.pulse
        )
        return np.concatenate([[], *(run.times_s for run in runs)])

    return kept


def test_music_with_no_pulse_has_no_beats(kept):
    assert kept(STEADY_S, (0, 60)).size == 0


def test_an_intro_in_free_time_has_no_beats(kept):
    found_s = kept(STEADY_S, (0, 25))
    assert found_s[0] > 24
    assert found_s[-68:] == pytest.approx(STEADY_S[-68:], abs=0.002)


def test_free_time_between_two_tempos_has_no_beats(kept):
    beats_s = np.concatenate([STEADY_S, np.arange(60.3, 90, 0.43)])
    found_s = kept(beats_s, (30, 60))
    assert found_s[(found_s > 31) & (found_s < 59)].size == 0
    assert found_s[:60] == pytest.approx(beats_s[:60], abs=0.002)
    assert found_s[-60:] == pytest.approx(beats_s[-60:], abs=0.002)


@pytest.mark.parametrize("free_s", [(15, 16), (20, 36)])
def test_a_grid_carries_on_through_a_break_after_which_it_is_heard_in_step(kept, free_s):
    assert kept(STEADY_S, free_s) == pytest.approx(STEADY_S, abs=0.002)
