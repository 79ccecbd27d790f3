"""Finds the bars, phrases and sections of game music and bakes them into segment maps."""

from typing import TYPE_CHECKING

from dalsegno.errors import AudioError, DalsegnoError, MapError, ModelError
from dalsegno.maps.file import load_map, save_map
from dalsegno.maps.types import SegmentMap
from dalsegno.version import __version__

if TYPE_CHECKING:
    from dalsegno.bake import analyze
else:

    def __getattr__(name: str) -> object:
        # numpy loads on first use: reading a map never needs it, and the command line has to
        # limit its threads beforehand.
        if name == "analyze":
            from dalsegno.bake import analyze

            return analyze
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


__all__ = [
    "AudioError",
    "DalsegnoError",
    "MapError",
    "ModelError",
    "SegmentMap",
    "__version__",
    "analyze",
    "load_map",
    "save_map",
]
