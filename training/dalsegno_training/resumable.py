"""Writes the files of a run that may be stopped and started again."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO


@contextmanager
def open_whole(path: Path) -> Iterator[BinaryIO]:
    """The file appears only when it is whole.

    Unlike `dalsegno.atomic`'s, the draft has a fixed name, so the next run reuses what a killed
    one left.
    """
    partial = path.with_suffix(".partial")
    with partial.open("wb") as file:
        yield file
    partial.replace(path)
