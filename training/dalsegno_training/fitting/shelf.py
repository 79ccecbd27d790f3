"""A folder of examples, held on the training device, that may grow while it is read."""

from collections.abc import Callable
from pathlib import Path
from typing import Generic, TypeVar

from dalsegno.errors import CorpusError
from dalsegno_training.corpus.examples import Example

Item = TypeVar("Item")


class Shelf(Generic[Item]):
    def __init__(self, folder: Path, prepare: Callable[[Example], Item]) -> None:
        self._folder, self._prepare = folder, prepare
        self._seen: set[Path] = set()
        self.items: list[Item] = []
        self.set_names: list[str] = []

    def refresh(self) -> None:
        for path in sorted(set(self._folder.glob("*.npz")) - self._seen):
            self._seen.add(path)
            self.items.append(self._prepare(Example.load(path)))
            self.set_names.append(path.name.partition(".")[0])
        if not self.items:
            raise CorpusError(f"{self._folder}: no examples. Render some with `dalsegno corpus`.")
