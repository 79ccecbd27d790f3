"""Labels: the same letter for the same music, and a prime where it comes back changed."""

from string import ascii_uppercase

import numpy as np

from dalsegno.analysis.hearing import StructureEvidence, chance
from dalsegno.analysis.likeness import COLUMNS, aligned_likeness, likenesses
from dalsegno.analysis.result import SILENCE
from dalsegno.arrays import Bools, Floats, Ints
from dalsegno.model import LevelSettings

# Groups join while their mean chance of sharing a label is above this. Lower gives fewer letters.
JOIN_THRESHOLD = 0.4
# How far the same place in a repeated section moves two phrases' chance towards certainty.
SAME_PLACE_PULL = 0.2
# A return is unchanged when its notes and sound match this well and it is about as long.
UNCHANGED_LIKENESS = 0.8
UNCHANGED_LENGTH_RATIO = 1.2
MOST_PRIMES = 2


def label_segments(
    structure: StructureEvidence,
    edges: Ints,
    settings: LevelSettings,
    silent: Bools,
    places: Ints | None = None,
) -> list[str]:
    """A label in capitals for each segment between `edges`, lettered in order of appearance.

    Phrases with equal `places` start at the same point of sections with the same letter.
    """
    window = structure.window[(edges[:-1] + edges[1:]) // 2]
    same = _same_label_chance(structure.views, edges, settings.same_label, with_themes=True)
    if window[-1] > 0:
        far = _same_label_chance(structure.views, edges, settings.same_label_far, with_themes=False)
        same = np.where(window[:, None] == window, same, far)
    if places is not None:
        same = same + SAME_PLACE_PULL * (1 - same) * (places[:, None] == places)
    groups = np.full(len(silent), -1)
    groups[~silent] = _group(same[~silent][:, ~silent], np.diff(edges)[~silent])
    primes = _count_primes(structure.views, edges, groups.tolist())
    return [
        SILENCE if group < 0 else letter(group) + "'" * count
        for group, count in zip(groups.tolist(), primes, strict=True)
    ]


def letter(index: int) -> str:
    """A to Z, then AA, AB and so on."""
    rounds, place = divmod(index, len(ascii_uppercase))
    return (letter(rounds - 1) if rounds else "") + ascii_uppercase[place]


def _same_label_chance(
    views: Floats, edges: Ints, weights: list[float], with_themes: bool
) -> Floats:
    logits = np.full((len(edges) - 1,) * 2, weights[-1])
    for weight, likeness in zip(weights[:-1], likenesses(views, edges, with_themes), strict=True):
        logits += weight * likeness
    return chance(logits)


def _group(same: Floats, lengths: Ints) -> list[int]:
    """Average-linkage clustering, weighted by length. Groups are numbered as they first appear."""
    same, sizes, group = same.copy(), lengths.astype(float), np.arange(len(same))
    np.fill_diagonal(same, -np.inf)
    # Joining never raises a row's best, so a stale value is only ever too high.
    best = same.max(axis=1, initial=0)
    while best.max(initial=0) > JOIN_THRESHOLD:
        row = int(best.argmax())
        column = int(same[row].argmax())
        if same[row, column] < best[row]:
            best[row] = same[row, column]
            continue
        pair = [keep, drop] = sorted((row, column))
        same[keep] = same[:, keep] = sizes[pair] @ same[pair] / sizes[pair].sum()
        same[drop] = same[:, drop] = best[drop] = -np.inf
        best[keep] = same[keep].max()
        sizes[keep] += sizes[drop]
        group[group == drop] = keep
    return list(np.unique(group, return_inverse=True)[1].tolist())


def _count_primes(views: Floats, edges: Ints, groups: list[int]) -> list[int]:
    likeness = aligned_likeness(views[:, np.append(COLUMNS["pitch"], COLUMNS["timbre"])], edges)
    lengths = np.diff(edges)
    versions: dict[int, list[int]] = {}
    primes = []
    for segment, group in enumerate(groups):
        known = versions.setdefault(group, [])
        ratios = np.exp(np.abs(np.log(lengths[known] / lengths[segment])))
        matches = likeness[segment, known] - (ratios > UNCHANGED_LENGTH_RATIO)
        if (matches >= UNCHANGED_LIKENESS).any():
            primes.append(int(matches.argmax()))
        else:
            primes.append(min(len(known), MOST_PRIMES))
            known += [segment] * (len(known) <= MOST_PRIMES)
    return primes
