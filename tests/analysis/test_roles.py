import numpy as np
import pytest

from dalsegno.analysis.heads import ROLE_COLUMNS, ROLES
from dalsegno.analysis.roles import assign_roles

MAIN, SECONDARY = "main theme", "secondary theme"


@pytest.fixture
def roles(structure_of):
    def roles(*sections, dies_away=True):
        """Each section is its label, its pulses, and what the network takes it for."""
        labels, lengths, heard = zip(*sections, strict=True)
        edges = np.cumsum([0, *lengths])
        structure = structure_of(edges[-1])
        columns = ROLE_COLUMNS.start + np.repeat([ROLES.index(role) for role in heard], lengths)
        structure.logits[np.arange(edges[-1]), columns] = 6
        return assign_roles(structure, edges, list(labels), dies_away)

    return roles


def test_each_role_is_given_and_the_main_theme_is_heard_longest_with_its_variations(roles):
    assert roles(
        ("A", 16, "intro"),
        ("B", 48, "theme"),
        ("C", 32, "theme"),
        ("D", 8, "transition"),
        ("C'", 32, "theme"),
        ("E", 16, "outro"),
    ) == ["intro", SECONDARY, MAIN, "transition", MAIN, "outro"]


def test_an_intro_can_only_open_a_track_and_an_outro_only_close_it(roles):
    found = roles(("A", 16, "outro"), ("B", 64, "theme"), ("C", 16, "intro"))
    assert found[0] != "outro"
    assert found[2] != "intro"


def test_a_theme_that_comes_back_outranks_a_longer_one_that_does_not(roles):
    found = roles(("A", 32, "theme"), ("B", 80, "theme"), ("A", 32, "theme"))
    assert found == [MAIN, SECONDARY, MAIN]


def test_a_file_cut_to_loop_has_no_outro(roles):
    sections = ("A", 64, "theme"), ("B", 16, "outro")
    assert roles(*sections) == [MAIN, "outro"]
    assert roles(*sections, dies_away=False) == [MAIN, SECONDARY]


def test_music_that_fills_most_of_a_track_is_its_theme(roles):
    assert roles(("A", 128, "intro"), ("B", 16, "theme")) == [MAIN, SECONDARY]
    assert roles(("A", 4, "outro")) == [MAIN]


def test_a_track_has_a_main_theme_even_if_the_network_hears_none(roles):
    assert roles(("A", 30, "intro"), ("B", 32, "transition"), ("C", 30, "outro")).count(MAIN) == 1
