"""Chooses boundaries from the network's curves: on bar lines where there are bars."""

from dataclasses import dataclass

import numpy as np

from dalsegno.analysis.features import STEPS_PER_S
from dalsegno.analysis.heads import PHRASE, SECTION
from dalsegno.analysis.hearing import StructureEvidence, chance
from dalsegno.arrays import Bools, Floats, Ints, nearest


@dataclass(frozen=True)
class Rules:
    threshold: float  # the chance at which a boundary pays for itself: lower gives more of them
    shortest_s: float  # shorter segments cost more and more
    regular_bars: tuple[int, ...]  # lengths that earn the bonus
    regular_bonus: float
    longest_s: float  # longer segments cost more and more


SECTION_RULES = Rules(0.5, 6.0, (8, 16), 0.15, 60.0)
PHRASE_RULES = Rules(0.6, 3.0, (4, 8), 0.1, 24.0)
SHORT_COST, LONG_COST = 6.0, 2.0
# No segment is shorter than this, however sure the network is.
LEAST_S = 1.5
# Places with less chance than this are not considered.
LEAST_CHANCE = 0.02
# With no bars, a boundary's chance is spread over the ticks around it.
TICK_REACH = 2
ONSET_REACH_S = 0.4


@dataclass(frozen=True)
class Boundaries:
    pulses: Ints  # where segments start, after the first
    evidence: Floats  # (boundaries, 3): what their confidence is fitted to


def find_boundaries(
    structure: StructureEvidence, beats_s: Floats, bars_s: Floats
) -> tuple[Boundaries, Boundaries]:
    """Phrase and section boundaries. Each of the second is among the first."""
    starts_s = structure.edges_s[:-1]
    on_bar, free = np.isin(starts_s, bars_s), ~np.isin(starts_s, beats_s)
    section_curve, phrase_curve = (
        _gather(chance(structure.logits[:, column]), on_bar, free) for column in (SECTION, PHRASE)
    )
    phrase_curve = np.maximum(phrase_curve, section_curve)
    bar = np.where(on_bar, np.cumsum(on_bar), np.nan)
    sections = _choose(section_curve, structure.edges_s, bar, SECTION_RULES, np.zeros(0, int))
    phrases = _choose(phrase_curve, structure.edges_s, bar, PHRASE_RULES, sections)
    evidence = np.stack([_logit(phrase_curve), _logit(section_curve), free], axis=1)
    return Boundaries(phrases, evidence[phrases]), Boundaries(sections, evidence[sections])


def snap_to_onsets(edges_s: Floats, found: Boundaries, beats_s: Floats, bands: Floats) -> Floats:
    """The pulses' edges, with each boundary in free time moved to the strongest onset near it."""
    free = found.pulses[~np.isin(edges_s[found.pulses], beats_s)]
    reach = round(ONSET_REACH_S * STEPS_PER_S)
    steps = np.round(edges_s[free] * STEPS_PER_S).astype(int)[:, None] + np.arange(
        -reach, reach + 1
    )
    steps = np.clip(steps, 1, len(bands) - 2)
    rises = np.maximum(0, bands[steps + 1] - bands[steps - 1]).sum(axis=2)
    snapped_s = edges_s.copy()
    # Log levels rise fastest while the note is still entering the window, a step early.
    snapped_s[free] = (steps[np.arange(len(free)), rises.argmax(axis=1)] + 1) / STEPS_PER_S
    return snapped_s


def _gather(curve: Floats, on_bar: Bools, free: Bools) -> Floats:
    """Gives each pulse's chance to the nearest bar line or, in free time, the nearest peak."""
    padded = np.pad(curve, TICK_REACH)
    around = np.lib.stride_tricks.sliding_window_view(padded, 2 * TICK_REACH + 1)
    places = np.flatnonzero(on_bar | (free & (around.argmax(axis=1) == TICK_REACH)))
    if len(places) == 0:
        return np.zeros(len(curve))
    pulses = np.arange(len(curve))
    owner = places[nearest(places, pulses)]
    shares = np.where(owner == pulses, 1, 0.6) * (np.abs(owner - pulses) <= TICK_REACH)
    missed = np.bincount(owner, np.log1p(-0.999 * curve * shares), len(curve))
    return np.asarray(-np.expm1(missed))


def _choose(curve: Floats, edges_s: Floats, bar: Floats, rules: Rules, required: Ints) -> Ints:
    """The set of boundaries with the best sum of evidence and plausible lengths."""
    inner = np.union1d(np.flatnonzero(curve[1:] > LEAST_CHANCE) + 1, required)
    times_s = np.concatenate([edges_s[:1], edges_s[inner], edges_s[-1:]])
    # The first bar line counts as the start, so that a pickup does not spoil a regular length.
    bars = np.concatenate([[1], bar[inner], [np.nan]])
    gains = np.concatenate([[0], _logit(curve[inner]) - _logit(np.array(rules.threshold)), [0]])
    fixed = np.concatenate([[True], np.isin(inner, required), [True]])
    totals, previous = np.zeros(len(times_s)), np.zeros(len(times_s), int)
    earliest = 0
    for index in range(1, len(times_s)):
        lengths_s = times_s[index] - times_s[earliest:index]
        lengths = bars[index] - bars[earliest:index]
        options = (
            totals[earliest:index]
            + rules.regular_bonus * (lengths[:, None] == rules.regular_bars).any(axis=1)
            - SHORT_COST * np.maximum(0, 1 - lengths_s / rules.shortest_s)
            - LONG_COST * np.maximum(0, lengths_s / rules.longest_s - 1)
            - 1e3 * (lengths_s < LEAST_S)
        )
        previous[index] = earliest + options.argmax()
        totals[index] = options.max() + gains[index]
        earliest = index if fixed[index] else earliest
    chosen, index = [], previous[-1]
    while index > 0:
        chosen.append(inner[index - 1])
        index = previous[index]
    return np.array(chosen[::-1], int)


def _logit(chances: Floats) -> Floats:
    return np.log((chances + 1e-3) / (1 - chances + 1e-3))
