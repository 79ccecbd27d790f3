"""A corpus on disk: folders of music files, each with a JSON of labels under the same name."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, NamedTuple

import numpy as np

from dalsegno.arrays import Floats
from dalsegno.errors import CorpusError

Level = Literal["section", "phrase"]


class Segment(NamedTuple):
    """A label that starts with `?` is unknown: neither the same as another nor distinct."""

    start_s: float
    end_s: float
    label: str


@dataclass(frozen=True)
class Piece:
    set_name: str
    name: str
    files: list[Path]  # one, or an intro and a loop that are played in turn
    facts: dict[str, Any]  # the JSON as written

    def times(self, key: Literal["beats", "downbeats"]) -> Floats:
        return np.array(self.facts.get(key, []), dtype=np.float64)

    def segments(self, level: Level) -> list[Segment]:
        """The first annotator's segments; none where the level is not labelled."""
        for annotation in self.facts.get("annotations", []):
            if annotation["level"] == level:
                return [Segment(*segment) for segment in annotation["segments"]]
        return []

    @property
    def labels_usable(self) -> bool:
        return bool(self.facts.get("labels_usable", True))


def read_set(folder: Path, split: str) -> list[Piece]:
    """The pieces of one set that belong to `train`, `validation` or `test`, by name."""
    if not folder.is_dir():
        raise CorpusError(f"{folder}: no such folder. docs/training.md describes the data folder.")
    music = sorted(path for path in folder.iterdir() if path.suffix != ".json")
    pieces = []
    for path in sorted(folder.glob("*.json")):
        try:
            facts = json.loads(path.read_bytes())
            if facts["split"] != split:
                continue
        except (ValueError, KeyError, TypeError) as error:
            raise CorpusError(f"{path}: not a label file with a split ({error}).") from error
        files = [folder / name for name in facts.get("files", [])]
        files = files or [file for file in music if file.stem == path.stem][:1]
        if not files:
            raise CorpusError(f"{path}: no music file of the same name lies beside it.")
        pieces.append(Piece(folder.name, path.stem, files, facts))
    return pieces
