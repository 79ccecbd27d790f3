from itertools import pairwise, product

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from dalsegno.analysis.viterbi import best_path


@given(st.integers(1, 5), st.integers(1, 3), st.integers(0, 2**32))
def test_no_path_beats_the_best_even_with_moves_forbidden(length, states, seed):
    rng = np.random.default_rng(seed)
    scores, moves = rng.normal(size=(length, states)), rng.normal(size=(states, states))
    moves[(rng.random(moves.shape) < 0.3) & ~np.eye(states, dtype=bool)] = -np.inf

    def total(path):
        steps = sum(moves[to, source] for source, to in pairwise(path))
        return steps + sum(scores[time, state] for time, state in enumerate(path))

    best = max(map(total, product(range(states), repeat=length)))
    assert total(best_path(scores, moves)) >= best - 1e-9
