"""New forms and metres from a labelled piece, as lists of its beats, and the notes to match."""

from collections.abc import Callable

import numpy as np
from numpy.random import Generator

from dalsegno.arrays import Floats, Ints
from dalsegno_training.corpus.labels import BeatLabels
from dalsegno_training.corpus.score import BEND, BEND_CENTRE, CONTROL, Score, Table

# Played notes come a little before their beat, and belong to it all the same.
EARLY_BEATS = 0.12
# Beats of two bars in four that make bars of another length.
METRES = (
    ([0, 1, 2], [4, 5, 6]),
    ([0, 1, 3], [4, 5, 7]),
    ([0, 2, 3], [4, 6, 7]),
    ([0, 1, 1], [4, 5, 5]),
    ([0, 1, 2, 2, 3], [4, 5, 6, 6, 7]),
    ([0, 1, 1, 2, 3], [4, 5, 5, 6, 7]),
    ([0, 1, 1, 2, 3, 3], [4, 5, 5, 6, 7, 7]),
    ([0, 1, 2, 3, 4, 5, 7],),
    ([0, 1, 2, 3, 2, 3, 3], [4, 5, 6, 7, 6, 7, 7]),
)
NEW_METRE_SHARE = 0.2


def rearrange(labels: BeatLabels, rng: Generator) -> tuple[Ints, BeatLabels]:
    """For each beat of a new version, the source beat that it plays and its labels."""
    starts = np.flatnonzero(labels["section"] == 1)
    parts: list[Ints] = [*np.split(np.arange(len(labels)), starts[starts > 0])]
    if len(parts) > 2:
        form = FORMS[rng.choice(len(FORMS), p=FORM_SHARES)]
        parts = form(parts, labels, rng)
    plans, tables = [], []
    new_metre = METRES[rng.integers(len(METRES))] if rng.random() < NEW_METRE_SHARE else None
    # Mostly the whole piece changes metre; sometimes only some of its sections.
    share = 1.0 if rng.random() < 0.8 else 0.5
    for part in parts:
        table = labels[part]
        table["section"][1:] *= table["section"][1:] < 1
        if new_metre and rng.random() < share:
            keep, table = _change_metre(table, new_metre)
            part = part[keep]
        plans.append(part)
        tables.append(table)
    return np.concatenate(plans), np.concatenate(tables)


def follow(score: Score, beats_s: Floats, plan: Ints) -> tuple[Table, Table]:
    """The score's notes and controls as `plan` orders its beats, timed in beats of the plan."""
    reach = np.array([-1000, 1000]) * np.diff(beats_s)[[0, -1]]
    knots_s = np.concatenate([beats_s[:1] + reach[0], beats_s, beats_s[-1:] + reach[1]])
    knots = np.concatenate([[-1000], np.arange(len(beats_s)), [len(beats_s) + 999]])
    notes, controls = score.notes.copy(), score.controls.copy()
    for column in (notes["start"], notes["end"], controls["start"]):
        column[:] = np.interp(column, knots_s, knots)
    cuts = np.flatnonzero(np.diff(plan, prepend=-2) != 1)
    placed_notes, placed_controls = [], []
    for at, stop in zip(cuts, [*cuts[1:], len(plan)], strict=True):
        first, last = plan[at], plan[stop - 1] + 1
        window = np.array([first, last]) - EARLY_BEATS
        run = notes[slice(*np.searchsorted(notes["start"], window))].copy()
        run["end"] = np.minimum(run["end"], last + 0.1) + at - first
        run["start"] += at - first
        low, high = np.searchsorted(controls["start"], window)
        moves = np.concatenate([_in_force(controls[:low]), controls[low:high]])
        moves["start"] = np.maximum(moves["start"], window[0]) + at - first
        placed_notes.append(run)
        placed_controls.append(moves)
    return np.concatenate(placed_notes), np.concatenate(placed_controls)


def _in_force(controls: Table) -> Table:
    """The last value of each controller, with every bend at rest unless it was moved."""
    at_rest = np.array([(-1000, channel, BEND, BEND_CENTRE) for channel in range(16)], CONTROL)
    latest_first = np.concatenate([at_rest, controls])[::-1]
    _, index = np.unique(latest_first["channel"] * 256 + latest_first["number"], return_index=True)
    return np.asarray(latest_first[index])


def _change_metre(table: BeatLabels, metre: tuple[list[int], ...]) -> tuple[Ints, BeatLabels]:
    bars = np.split(np.arange(len(table)), np.flatnonzero(table["downbeat"][1:]) + 1)
    new_bars = []
    while bars:
        if [len(bar) for bar in bars[:2]] == [4, 4]:
            pair = np.concatenate([bars.pop(0), bars.pop(0)])
            new_bars += [pair[beats] for beats in metre]
        else:
            new_bars.append(bars.pop(0))
    keep = np.concatenate(new_bars)
    changed = table[keep]
    opens_bar = np.concatenate([np.arange(len(bar)) == 0 for bar in new_bars])
    for column in ("downbeat", "phrase", "section"):
        changed[column] *= opens_bar
    return keep, changed


def _as_written(parts: list[Ints], labels: BeatLabels, rng: Generator) -> list[Ints]:
    return parts


def _excerpt(parts: list[Ints], labels: BeatLabels, rng: Generator) -> list[Ints]:
    """A short cue, in which most sections are heard once."""
    count = rng.integers(2, min(6, len(parts)) + 1)
    first = 0 if rng.random() < 0.5 else rng.integers(len(parts) - count + 1)
    return parts[first : first + count]


def _looped(parts: list[Ints], labels: BeatLabels, rng: Generator) -> list[Ints]:
    """A game's soundtrack album: perhaps an intro, then a body twice."""
    body = _excerpt(parts[1:], labels, rng)[:4]
    return parts[: rng.integers(2)] + body + body[: rng.integers(1, len(body) + 3)]


def _shuffled(parts: list[Ints], labels: BeatLabels, rng: Generator) -> list[Ints]:
    middle = [parts[index] for index in 1 + rng.permutation(len(parts) - 2)[:8]]
    return parts[:1] + middle + parts[-1:]


def _riffs(parts: list[Ints], labels: BeatLabels, rng: Generator) -> list[Ints]:
    """Sections that turn on a figure of a few bars, as much game music does."""
    riff_bars = rng.choice([2, 4, 4, 8])
    turned = []
    for part in parts:
        bars = np.flatnonzero(labels["downbeat"][part])
        if len(bars) > riff_bars and bars[0] == 0 and rng.random() < 0.75:
            part = np.tile(part[: bars[riff_bars]], rng.choice([8, 8, 16]) // riff_bars)
        turned.append(part)
    return turned


Form = Callable[[list[Ints], BeatLabels, Generator], list[Ints]]
FORMS: tuple[Form, ...] = (_as_written, _excerpt, _looped, _shuffled, _riffs)
FORM_SHARES = (0.42, 0.2, 0.12, 0.13, 0.13)
