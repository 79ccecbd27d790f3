"""How a map names the file that it was made from."""

import hashlib
import os
from pathlib import Path

from dalsegno.errors import AudioError


def file_sha256(path: Path) -> str:
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError as error:
        raise AudioError(f"{path}: cannot be read ({error.strerror}).") from error


def file_name(path: Path) -> str:
    """The name as text that JSON can hold, even where its bytes are not UTF-8."""
    return os.fsencode(path.name).decode(errors="replace")
