import numpy as np
import pytest

from dalsegno.analysis.bars import find_bars
from dalsegno.analysis.metre import lay_bars, metre_spans


def accents(bars, beats):
    return np.where(np.isin(np.arange(beats), bars), 4.0, -4.0)


@pytest.fixture
def lay(rhythm_of, structure_of):
    """Beats and bars are given as pulses, of half a second."""

    def lay(beats, bars):
        pulses, beats_s = beats[-1] + 1, np.array(beats) / 2
        rhythm = rhythm_of(beats_s, pulses / 2, np.array(bars) / 2)
        bars_s = lay_bars(beats_s, rhythm, structure_of(pulses, bars))
        spans = metre_spans(beats_s, bars_s)
        return (2 * bars_s).tolist(), [(s.start_s, s.end_s, s.beats_per_bar) for s in spans]

    return lay


@pytest.mark.parametrize(("metre", "pickup"), [(m, p) for m in range(2, 8) for p in range(m)])
def test_bars_are_found_in_each_metre_after_any_pickup(lay, metre, pickup):
    beats = pickup + 16 * metre
    bars = list(range(pickup, beats, metre))
    assert lay(range(beats), bars) == (bars, [(pickup / 2, beats / 2, metre)])


def test_a_lasting_change_of_metre_starts_a_new_span(lay):
    bars = [*range(0, 64, 4), *range(64, 112, 3)]
    assert lay(range(112), bars) == (bars, [(0, 32, 4), (32, 56, 3)])


def test_bars_start_afresh_after_free_time(lay):
    bars = [*range(0, 32, 4), *range(61, 97, 3)]
    assert lay([*range(32), *range(61, 97)], bars) == (bars, [(0, 16, 4), (30.5, 48.5, 3)])


def test_one_misplaced_accent_does_not_break_the_metre():
    heard = [*range(0, 32, 4), 33, *range(36, 64, 4)]
    assert find_bars(accents(heard, 64)).tolist() == list(range(0, 64, 4))


@pytest.mark.parametrize("odd_length", [2, 3, 5])
def test_one_odd_bar_shifts_all_the_bars_after_it(odd_length):
    bars = [*range(0, 49, 4), *range(48 + odd_length, 100, 4)]
    assert find_bars(accents(bars, 100)).tolist() == bars


def test_one_extra_beat_lengthens_a_bar_and_is_never_a_bar_itself():
    heard = [*range(0, 49, 4), *range(49, 100, 4)]
    assert sorted(set(np.diff(find_bars(accents(heard, 100))))) == [4, 5]
