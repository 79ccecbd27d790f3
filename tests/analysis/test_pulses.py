import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dalsegno.analysis.features import STEPS_PER_S
from dalsegno.analysis.pulses import LONGEST_BEAT_S, SLOTS, lay_pulses, pool


def test_pulses_are_the_beats_with_even_ticks_where_there_are_none():
    edges_s = lay_pulses(np.array([0.1, 0.7, 1.3, 4.3, 4.9]), 5.5)
    assert edges_s == pytest.approx([0.1, 0.7, 1.3, 1.8, 2.3, 2.8, 3.3, 3.8, 4.3, 4.9, 5.5])
    assert lay_pulses(np.zeros(0), 3) == pytest.approx(np.arange(7) / 2)


@given(st.floats(0, 9), st.lists(st.floats(0.12, 9), min_size=1, max_size=20))
def test_pulses_hold_every_beat_in_order_and_leave_no_long_gap(first_s, gaps_s):
    *beats_s, duration_s = np.cumsum([first_s, *gaps_s])
    edges_s = lay_pulses(np.array(beats_s), duration_s)
    assert set(beats_s) <= set(edges_s[:-1])
    assert edges_s[-1] == duration_s
    assert 0 < np.diff(edges_s).min() <= np.diff(edges_s).max() <= LONGEST_BEAT_S


@given(st.floats(0, 1), st.lists(st.floats(0.02, 2), min_size=1, max_size=8))
def test_a_slot_is_the_mean_of_the_steps_by_how_much_of_it_each_covers(first_s, lengths_s):
    edges_s = np.cumsum([first_s, *lengths_s])
    bands = np.random.default_rng(0).random((int(edges_s[-1] * STEPS_PER_S) + 2, 3), np.float32)
    steps, slots = np.arange(len(bands)), pool(bands, edges_s)
    assert slots.shape == (len(lengths_s), SLOTS, 3)
    for pulse, slot in np.ndindex(slots.shape[:2]):
        ends_s = edges_s[pulse] + lengths_s[pulse] * np.array([slot, slot + 1]) / SLOTS
        low, high = ends_s * STEPS_PER_S
        covered = (np.minimum(steps + 0.5, high) - np.maximum(steps - 0.5, low)).clip(0)
        np.testing.assert_allclose(slots[pulse, slot], covered @ bands / (high - low), atol=1e-4)
