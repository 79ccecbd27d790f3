from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dalsegno.analysis.boundaries import find_boundaries, snap_to_onsets
from dalsegno.analysis.features import RATE, extract

NONE = np.zeros(0)


def in_four(structure):
    beats_s = structure.edges_s[:-1]
    found = find_boundaries(structure, beats_s, beats_s[::4])
    return [level.pulses.tolist() for level in found]


def test_clear_boundaries_are_found_at_both_levels(structure_of):
    phrases, sections = [16, 32, 48, 64, 84, 104, 120], [32, 64, 104]
    assert in_four(structure_of(136, [], phrases, sections)) == [phrases, sections]


def test_a_section_starts_a_phrase_even_if_the_phrase_curve_missed_it(structure_of):
    assert in_four(structure_of(64, sections=[32])) == [[32], [32]]


def test_a_boundary_heard_a_beat_early_or_late_goes_to_the_bar_line(structure_of):
    assert in_four(structure_of(96, sections=[31, 65]))[1] == [32, 64]


def test_music_that_never_changes_is_one_segment(structure_of):
    assert in_four(structure_of(40)) == [[], []]


def test_a_boundary_in_free_time_moves_to_the_onset_beside_it(structure_of):
    structure = structure_of(60, sections=[31])
    phrases, sections = find_boundaries(structure, NONE, NONE)
    assert sections.pulses.tolist() == [31]
    time_s = np.arange(30 * RATE) / RATE
    samples = np.sin(2 * np.pi * 220 * time_s) + np.sin(2 * np.pi * 700 * time_s) * (time_s > 15.7)
    bands = extract([samples[:, None].astype(np.float32)], RATE).bands
    edges_s = structure.edges_s
    assert snap_to_onsets(edges_s, phrases, NONE, bands)[31] == pytest.approx(15.7, abs=0.04)
    assert snap_to_onsets(edges_s, phrases, edges_s[:-1], bands)[31] == 15.5


@settings(max_examples=50)
@given(pulses=st.integers(1, 200), seed=st.integers(0, 2**32))
def test_on_any_curves_sections_are_among_phrases_and_phrases_among_bars(
    structure_of, pulses, seed
):
    structure = structure_of(pulses)
    logits = np.random.default_rng(seed).normal(-2, 4, structure.logits.shape)
    phrases, sections = in_four(replace(structure, logits=logits))
    assert set(sections) <= set(phrases) <= set(range(4, pulses, 4))
    assert phrases == sorted(set(phrases))
