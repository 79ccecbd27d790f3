"""Writes a file so that a reader, a crash or a second run never meets half of it."""

import os
from pathlib import Path


def write_atomically(path: Path, content: bytes) -> None:
    """Makes the folder if need be. The file gets ordinary permissions, unlike `tempfile`'s."""
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary = path.with_name(f".dalsegno-{os.urandom(8).hex()}.tmp")
    try:
        with temporary.open("xb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)
