"""Long silences inside the music: they have no beats, and are segments of their own."""

from dataclasses import replace

import numpy as np

from dalsegno.analysis.boundaries import LEAST_S, Boundaries
from dalsegno.analysis.grid import BeatRun
from dalsegno.arrays import Bools, Floats, nearest

# Sound is seen this long before it starts and after it stops, for the width of the window.
BLUR_S = 0.1
# Evidence for a boundary, as `Boundaries` holds it, that leaves no doubt.
CERTAIN = (7.0, 7.0, 0.0)


def inside(times_s: Floats, pauses_s: Floats) -> Bools:
    """`pauses_s` is a row of start and end for each pause, in order."""
    return np.asarray(np.searchsorted(pauses_s.ravel(), times_s) % 2 == 1)


def drop_paused_beats(runs: list[BeatRun], pauses_s: Floats) -> list[BeatRun]:
    kept = []
    for run in runs:
        parts = np.split(run.times_s, np.searchsorted(run.times_s, pauses_s.ravel() - BLUR_S))
        kept += [replace(run, times_s=part) for part in parts[::2] if len(part) > 1]
    return kept


def bound_pauses(found: Boundaries, edges_s: Floats, pauses_s: Floats) -> Boundaries:
    """Boundaries at the pulses nearest each pause's ends, and no others in it or next to it."""
    near = (edges_s[found.pulses, None] > pauses_s[:, 0] - LEAST_S) & (
        edges_s[found.pulses, None] < pauses_s[:, 1] + LEAST_S
    )
    clear = ~near.any(axis=1)
    ends = np.setdiff1d(nearest(edges_s, pauses_s.ravel()), [0, len(edges_s) - 1])
    evidence = np.vstack([np.tile(CERTAIN, (len(ends), 1)), found.evidence[clear]])
    pulses, first = np.unique(np.append(ends, found.pulses[clear]), return_index=True)
    return Boundaries(pulses, evidence[first])


def time_pauses(edges_s: Floats, beats_s: Floats, pauses_s: Floats) -> Floats:
    """The pulses' edges, with those that bound a pause moved on to its ends, unless beats."""
    pulses = nearest(edges_s, pauses_s.ravel())
    free = ~np.isin(edges_s[pulses], beats_s) & (pulses > 0) & (pulses < len(edges_s) - 1)
    timed_s = edges_s.copy()
    timed_s[pulses[free]] = pauses_s.ravel()[free]
    return timed_s
