import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dalsegno.analysis.beats import TrackedBeats
from dalsegno.analysis.features import ATTACKS_PER_S, RATE, STEPS_PER_S, extract
from dalsegno.analysis.grid import fit_grids
from dalsegno.analysis.metre import tempo_spans


def fit(times_s, attacks=None):
    duration_s = times_s[-1] + 0.5
    attacks = np.ones(int(duration_s * ATTACKS_PER_S)) if attacks is None else attacks
    curve = np.zeros(int(duration_s * STEPS_PER_S))
    curve[np.round(times_s * STEPS_PER_S).astype(int)] = 0.9
    return fit_grids(TrackedBeats(times_s, curve), attacks, duration_s, duration_s)


def jittered(times_s, seed=0):
    return times_s + np.random.default_rng(seed).uniform(-0.004, 0.004, len(times_s))


@settings(max_examples=40)
@given(st.integers(60, 200), st.floats(0.05, 0.2), st.integers(0, 2**32))
def test_jittered_beats_give_the_typed_tempo_and_a_grid_within_two_milliseconds(bpm, first_s, seed):
    beats_s = first_s + np.arange(256) * 60 / bpm
    [run] = fit(jittered(beats_s, seed))
    assert np.abs(run.times_s - beats_s).max() < 0.002
    [span] = tempo_spans([run])
    assert (span.bpm, span.exact) == (pytest.approx(bpm, abs=1e-9), True)


def test_a_tempo_that_is_not_round_is_not_rounded():
    beats_s = 0.3 + np.arange(256) * 60 / 120.13
    [run] = fit(jittered(beats_s))
    assert run.times_s == pytest.approx(beats_s, abs=0.002)


def test_stray_and_missed_beats_are_put_back_on_the_grid():
    beats_s = 0.3 + np.arange(200) / 2
    tracked_s = jittered(beats_s)
    tracked_s[[40, 90, 91]] += 0.09
    [run] = fit(np.delete(tracked_s, 150))
    assert run.times_s == pytest.approx(beats_s, abs=0.002)


@pytest.mark.parametrize("bpm", [108, 137, 150])
def test_a_change_of_tempo_gives_two_exact_spans_that_meet(bpm):
    beats_s = 0.3 + np.concatenate([np.arange(100) * 0.6, 60 + np.arange(bpm) * 60 / bpm])
    runs = fit(jittered(beats_s))
    assert np.concatenate([run.times_s for run in runs]) == pytest.approx(beats_s, abs=0.002)
    slow, fast = tempo_spans(runs)
    assert [slow.bpm, fast.bpm] == pytest.approx([100, bpm])
    assert slow.exact and fast.exact
    # The beat at the change lies on both grids.
    assert slow.end_s == fast.start_s == pytest.approx(60.3, abs=0.61)


def test_rubato_is_left_as_played_and_not_called_exact():
    lengths_s = 0.6 + 0.06 * np.sin(np.arange(120) / 2)
    beats_s = np.cumsum(lengths_s + np.random.default_rng(0).normal(0, 0.02, 120))
    runs = fit(beats_s)
    assert np.array_equal(np.concatenate([run.times_s for run in runs]), beats_s)
    spans = tempo_spans(runs)
    assert {span.exact for span in spans} == {False}
    assert [span.bpm for span in spans] == pytest.approx([100] * len(spans), rel=0.05)


def test_sharp_attacks_correct_a_grid_that_was_heard_late():
    beats_s = 0.3 + np.arange(64) * 60 / 131
    rng = np.random.default_rng(0)
    samples = 0.001 * rng.standard_normal(31 * RATE, np.float32)
    for frame in np.round(beats_s * RATE).astype(int):
        samples[frame : frame + 2000] += rng.normal(size=2000) * np.exp(-np.arange(2000) / 400)
    [run] = fit(jittered(beats_s + 0.01), extract([samples[:, None]], RATE).attacks)
    assert run.times_s == pytest.approx(beats_s, abs=0.002)
