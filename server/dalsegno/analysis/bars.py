"""Groups beats into bars of two to seven, keeping to one metre unless the music insists."""

from functools import cache

import numpy as np

from dalsegno.analysis.viterbi import best_path
from dalsegno.arrays import Floats, Ints

# What each beat costs in each metre: the rarer ones need better evidence.
METRE_COSTS = {2: 0.12, 3: 0.03, 4: 0.0, 5: 0.08, 6: 0.08, 7: 0.08}
# The cost of a lasting change of metre, and of one bar that is too short or a beat too long.
CHANGE_COST = 16.0
ODD_BAR_COST = 13.0
STATES = [(metre, place) for metre in METRE_COSTS for place in range(metre)]


def find_bars(downbeat_logits: Floats) -> Ints:
    """Which of an unbroken run of beats start bars. Beats before the first are a pickup."""
    opens = np.array([place == 0 for _, place in STATES])
    costs = np.array([METRE_COSTS[metre] for metre, _ in STATES])
    path = best_path(downbeat_logits[:, None] * opens - costs, _moves())
    return np.flatnonzero(opens[path])


@cache
def _moves() -> Floats:
    moves = np.full((len(STATES), len(STATES)), -np.inf)
    for source, (metre, place) in enumerate(STATES):
        complete = place == metre - 1
        if complete:
            moves[source, source] = -ODD_BAR_COST
        else:
            moves[source + 1, source] = 0
        # One beat is no bar: it belongs to the bar before.
        for next_metre in METRE_COSTS if place else ():
            cost = CHANGE_COST * (next_metre != metre) + ODD_BAR_COST * (not complete)
            moves[STATES.index((next_metre, 0)), source] = -cost
    return moves
