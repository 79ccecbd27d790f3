"""The part that each section plays, in the terms of Luo and Reiss's corpus of game music."""

from collections import Counter
from itertools import groupby

import numpy as np

from dalsegno.analysis.heads import ROLE_COLUMNS, ROLES
from dalsegno.analysis.hearing import StructureEvidence, class_chances
from dalsegno.analysis.result import SILENCE, Role
from dalsegno.arrays import Ints

# The mean chance above which a section takes each role.
THRESHOLDS: dict[Role, float] = {"intro": 0.35, "outro": 0.1, "transition": 0.05}
# A transition is no longer than this share of the usual section.
TRANSITION_SHARE = 0.6
# Music that takes up more of a track than this is a theme, wherever it stands.
THEME_SHARE = 0.4
# How much more a theme's length counts when it comes back after other music.
RETURN_WEIGHT = 2


def assign_roles(
    structure: StructureEvidence, edges: Ints, labels: list[str], dies_away: bool
) -> list[Role]:
    """The main theme is the one heard longest, favouring those that come back.

    Only music that `dies_away` has an outro.
    """
    chances = np.add.reduceat(class_chances(structure.logits[:, ROLE_COLUMNS]), edges[:-1])
    chances /= np.diff(edges)[:, None]
    lengths_s = np.diff(structure.edges_s[edges])
    last = len(labels) - 1
    longest_s = {
        "intro": THEME_SHARE * lengths_s.sum(),
        "outro": THEME_SHARE * lengths_s.sum() * dies_away,
        "transition": TRANSITION_SHARE * np.median(lengths_s),
    }

    roles: dict[int, Role] = {}
    for index in range(len(labels)):
        role: Role = "intro" if index == 0 else "outro" if index == last else "transition"
        if (
            lengths_s[index] <= longest_s[role]
            and chances[index, ROLES.index(role)] > THRESHOLDS[role]
        ):
            roles[index] = role
    letters = [label.rstrip("'") for label in labels]
    heard_s: Counter[str] = Counter()
    for index, name in enumerate(letters):
        if name == SILENCE:
            roles[index] = SILENCE
        else:
            heard_s[name] += 0 if index in roles else round(lengths_s[index])
    returns = Counter(name for name, _ in groupby(letters))
    main = max(
        heard_s,
        key=lambda name: heard_s[name] * (RETURN_WEIGHT if returns[name] > 1 else 1),
        default=None,
    )
    if main and len(roles) == len(labels):
        del roles[letters.index(main)]
    return [
        roles.get(index, "main theme" if name == main else "secondary theme")
        for index, name in enumerate(letters)
    ]
