"""The networks here echo their input, so that each output shows where it came from."""

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from dalsegno.analysis.features import STEPS_PER_S
from dalsegno.analysis.heads import COARSE
from dalsegno.analysis.hearing import (
    RHYTHM_WINDOW_STEPS,
    STRUCTURE_WINDOW_PULSES,
    chance,
    hear_rhythm,
    hear_structure,
)


@given(st.integers(1, 5 * RHYTHM_WINDOW_STEPS))
@example(RHYTHM_WINDOW_STEPS)
@example(RHYTHM_WINDOW_STEPS + 1)
def test_rhythm_windows_give_every_step_once_and_in_order(steps):
    def echo(bands):
        assert bands.shape[1] % COARSE == 0
        assert bands.shape[1] <= RHYTHM_WINDOW_STEPS + COARSE
        return [bands.transpose(0, 2, 1), bands[:, ::COARSE].transpose(0, 2, 1)]

    index = np.arange(steps, dtype=np.float32)
    heard = hear_rhythm(np.stack([index, -index], axis=1), echo)
    assert np.array_equal(heard.beat, index)
    assert np.array_equal(heard.downbeat, -index)
    assert np.array_equal(heard.pulse, index[::COARSE])
    assert np.array_equal(heard.tempo[:, 0], -index[::COARSE])


@settings(max_examples=30)
@given(st.integers(1, 5 * STRUCTURE_WINDOW_PULSES))
@example(STRUCTURE_WINDOW_PULSES)
@example(STRUCTURE_WINDOW_PULSES + 1)
def test_structure_windows_give_every_pulse_once_and_say_which_window_heard_it(pulses):
    lengths = []

    def echo(slots, pulse_s):
        lengths.append(slots.shape[1])
        return [slots.mean(axis=2), np.full((1, slots.shape[1], 1), len(lengths) - 1)]

    bands = np.repeat(np.arange(pulses, dtype=np.float32), 4)[:, None]
    heard = hear_structure(bands, np.arange(pulses + 1) * 4 / STEPS_PER_S, echo)
    assert np.array_equal(heard.logits[:, 0].round(), np.arange(pulses))
    assert np.array_equal(heard.window, heard.views[:, 0])
    assert max(lengths) <= STRUCTURE_WINDOW_PULSES


def test_chance_is_the_logistic_function_even_at_extremes():
    assert chance(np.array([-1e4, 0, np.log(3), 1e4])) == pytest.approx([0, 0.5, 0.75, 1])
