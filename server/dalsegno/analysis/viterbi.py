"""The best path through a hidden Markov model."""

import numpy as np

from dalsegno.arrays import Floats, Ints


def best_path(scores: Floats, moves: Floats) -> Ints:
    """`scores[time, state]` and `moves[to, from]` are log likelihoods."""
    totals = np.empty(scores.shape)
    totals[0] = scores[0]
    for time in range(1, len(scores)):
        totals[time] = (moves + totals[time - 1]).max(axis=1) + scores[time]
    path = np.empty(len(scores), int)
    path[-1] = totals[-1].argmax()
    for time in range(len(scores) - 1, 0, -1):
        path[time - 1] = (moves[path[time]] + totals[time - 1]).argmax()
    return path
