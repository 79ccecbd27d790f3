"""How alike every two segments are, in each of the network's views and in several ways."""

from collections.abc import Iterator

import numpy as np

from dalsegno.analysis.heads import VIEW_SIZES
from dalsegno.arrays import Floats, Ints

# Segments are compared pulse for pulse over at most this many, from the start and from the end.
ALIGNED_PULSES = 48
_ENDS = np.cumsum(list(VIEW_SIZES.values()))
COLUMNS = {
    name: np.arange(end - VIEW_SIZES[name], end)
    for name, end in zip(VIEW_SIZES, _ENDS, strict=True)
}
THEMES = ("phrase theme", "section theme")


def likenesses(views: Floats, edges: Ints, with_themes: bool) -> Iterator[Floats]:
    """Square matrices over the segments between `edges`, which index the pulses.

    The themes mean something only among pulses that the network heard together.
    """
    lengths = np.diff(edges)
    yield np.abs(np.log(lengths[:, None] / lengths))
    yield np.abs(np.subtract.outer(*[np.arange(len(lengths))] * 2)) == 1
    for name, columns in COLUMNS.items():
        if with_themes or name not in THEMES:
            view = views.take(columns, axis=1)
            means = np.add.reduceat(view, edges[:-1])
            means /= np.linalg.norm(means, axis=1, keepdims=True) + 1e-6
            yield means @ means.T
            if name not in THEMES:
                aligned = aligned_likeness(view, edges)
                yield aligned
                yield _against_best(aligned)


def aligned_likeness(view: Floats, edges: Ints) -> Floats:
    """The cosine of two segments laid over one another, at the start or the end, if better."""
    lengths, offsets = np.diff(edges), np.arange(ALIGNED_PULSES)
    inside = offsets < lengths[:, None]
    shared = np.minimum(np.minimum.outer(lengths, lengths), ALIGNED_PULSES) - 1
    cosines = []
    for pulses in (edges[:-1, None] + offsets, edges[1:, None] - 1 - offsets):
        laid = view[pulses * inside] * inside[..., None]
        power = np.cumsum(np.einsum("spv,spv->sp", laid, laid), axis=1)
        power = np.take_along_axis(power, shared, axis=1)
        flat = laid.reshape(len(laid), -1)
        cosines.append(flat @ flat.T / np.sqrt(power * power.T + 1e-6))
    return np.asarray(np.maximum(*cosines))


def _against_best(likeness: Floats) -> Floats:
    """How far a pair falls short of each one's best match: loose playing lowers all of them."""
    best = (likeness - 2 * np.eye(len(likeness))).max(axis=1).clip(0.3)
    return np.asarray(likeness / np.maximum.outer(best, best))
