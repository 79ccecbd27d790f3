from dataclasses import replace
from itertools import product
from string import ascii_uppercase

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dalsegno.analysis.form import label_segments, letter
from dalsegno.analysis.heads import VIEW_SIZES
from dalsegno.analysis.likeness import aligned_likeness, likenesses
from dalsegno.model import LevelSettings, load_model


def theme(seed, **reseeded):
    """Views of 32 pulses. Themes of different seeds have nothing in common."""
    views = []
    for index, (name, size) in enumerate(VIEW_SIZES.items()):
        view = np.random.default_rng([reseeded.get(name, seed), index]).normal(size=(32, size))
        views.append(view / np.linalg.norm(view, axis=1, keepdims=True))
    return np.hstack(views)


def by_vote(with_themes):
    """Weights by which two segments match when half of their likenesses say so."""
    count = len(list(likenesses(theme(0), np.array([0, 16, 32]), with_themes)))
    return [1.0] * count + [-count / 2]


@pytest.fixture(scope="module")
def label(structure_of):
    voting = LevelSettings([], by_vote(True), by_vote(False))

    def label(parts, level=voting, window_pulses=10**6):
        edges = np.cumsum([0, *map(len, parts)])
        structure = structure_of(edges[-1], views=np.vstack(parts))
        structure = replace(structure, window=np.arange(edges[-1]) // window_pulses)
        return label_segments(structure, edges, level, np.zeros(len(edges) - 1, bool))

    return label


@settings(max_examples=30)
@given(seeds=st.lists(st.integers(0, 4), min_size=1, max_size=10))
def test_the_same_music_gets_the_same_letter_in_order_of_appearance(label, seeds):
    order = list(dict.fromkeys(seeds))
    assert label([theme(seed) for seed in seeds]) == ["ABCDE"[order.index(s)] for s in seeds]


@pytest.mark.parametrize("level", ["phrase", "section"])
@pytest.mark.parametrize("window_pulses", [160, 64])
def test_the_shipped_labeller_hears_a_rondo_in_one_window_or_across_several(
    label, level, window_pulses
):
    parts = [theme(seed) for seed in (0, 1, 0, 2, 0)]
    assert label(parts, getattr(load_model().settings, level), window_pulses) == list("ABACA")


def test_a_return_on_other_instruments_gets_a_prime_and_keeps_it(label):
    first, varied = theme(0), theme(0, pitch=8, timbre=9)
    assert label([first, theme(1), varied, first, varied]) == ["A", "B", "A'", "A", "A'"]


def test_a_return_of_twice_the_length_gets_a_prime(label):
    assert label([theme(0), theme(1), np.vstack([theme(0)] * 2)]) == ["A", "B", "A'"]


def test_letters_go_on_past_z_like_the_columns_of_a_spreadsheet(label):
    columns = ["".join(name) for n in (1, 2, 3) for name in product(ascii_uppercase, repeat=n)]
    assert [letter(index) for index in range(800)] == columns[:800]
    assert label([theme(seed) for seed in [*range(28), 26]])[-4:] == ["Z", "AA", "AB", "AA"]


def test_a_segment_is_wholly_like_its_own_opening_and_its_own_ending():
    view = np.eye(8)[[*range(8), 0, 1, 2, 3, 4, 5, 6, 7]]
    expected = [[1, 1, 1], [1, 1, 0], [1, 0, 1]]
    np.testing.assert_allclose(
        aligned_likeness(view, np.array([0, 8, 12, 16])), expected, atol=1e-4
    )
