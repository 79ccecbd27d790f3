"""The pieces to score: the data folder's sets, and the ones that are constructed."""

from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np

from dalsegno.errors import CorpusError
from dalsegno_training.corpus.pieces import Piece, read_set
from dalsegno_training.evaluation.constructed import beatless, metres
from dalsegno_training.evaluation.constructed.clips import Clip, write_clip

CONSTRUCTED: dict[str, dict[str, Callable[[np.random.Generator], Clip]]] = {
    "beatless": beatless.RECIPES,
    "metres": metres.RECIPES,
}


def select_pieces(data: Path, names: Sequence[str], split: str, cache: Path) -> list[Piece]:
    """The pieces of the named sets; with no names, those of every set that has the split."""
    known = sorted({path.parent.name for path in data.glob("*/*.json")} | set(CONSTRUCTED))
    for name in names:
        if name not in known:
            raise CorpusError(f"{data}: no set is named {name}. Choose from {', '.join(known)}.")
    pieces = []
    for name in dict.fromkeys(names or known):
        folder = construct(name, split, cache) if name in CONSTRUCTED else data / name
        found = read_set(folder, split)
        if names and not found:
            raise CorpusError(f"{folder}: none of its pieces is in the {split} split.")
        pieces += found
    return pieces


def construct(set_name: str, split: str, cache: Path) -> Path:
    """Writes the clips that the cache lacks, and gives their folder.

    A clip's name is its seed. The name holds the split, so no two splits share a clip.
    """
    folder = cache / "constructed" / set_name
    folder.mkdir(parents=True, exist_ok=True)
    for recipe, make in CONSTRUCTED[set_name].items():
        name = f"{split}-{recipe}"
        if not (folder / f"{name}.json").exists():
            write_clip(make(np.random.default_rng(list(name.encode()))), folder, name, split)
    return folder
