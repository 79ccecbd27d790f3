"""The C libraries that play MIDI and tracker modules."""

import ctypes
import ctypes.util
from typing import Any

from dalsegno.errors import CorpusError

Signatures = dict[str, tuple[Any, list[Any]]]


def load_library(name: str, debian_package: str, signatures: Signatures) -> ctypes.CDLL:
    """`signatures` gives each function's result type and argument types."""
    found = ctypes.util.find_library(name)
    if found is None:
        raise CorpusError(f"lib{name} is not installed. On Debian: apt install {debian_package}")
    library = ctypes.CDLL(found)
    for function, (result, arguments) in signatures.items():
        getattr(library, function).restype = result
        getattr(library, function).argtypes = arguments
    return library
