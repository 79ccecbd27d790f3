"""Finds the audio below some paths, and decides where each map goes."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from dalsegno.maps.file import SUFFIX

AUDIO_SUFFIXES = frozenset(
    {".aif", ".aifc", ".aiff", ".flac", ".mp3", ".oga", ".ogg", ".opus", ".wav", ".wave"}
)


@dataclass(frozen=True)
class Track:
    audio_path: Path
    map_path: Path
    name: str  # the path below the folder in which it was found


def find_tracks(paths: Iterable[Path], output: Path | None) -> tuple[list[Track], dict[Path, str]]:
    """Each track once, in a fixed order, and a message for each path that cannot be used."""
    tracks: dict[str, Track] = {}
    problems: dict[Path, str] = {}
    for path in paths:
        for audio_path, name in _audio_at(path, problems):
            beside = audio_path if output is None else output / name
            track = Track(audio_path, beside.with_name(beside.name + SUFFIX), name.as_posix())
            key = os.path.realpath(track.map_path)
            # The output folder may be on a disk that ignores case though the sources are not.
            owner = tracks.setdefault(key if output is None else key.casefold(), track)
            if os.path.realpath(owner.audio_path) != os.path.realpath(audio_path):
                problems[audio_path] = (
                    f"{audio_path}: its map would replace that of {owner.audio_path}. "
                    "Give a folder that holds both, or another -o for each."
                )
    return list(tracks.values()), problems


def _audio_at(path: Path, problems: dict[Path, str]) -> Iterator[tuple[Path, Path]]:
    def note(error: OSError) -> None:
        problems[Path(error.filename)] = f"{error.filename}: cannot be read ({error.strerror})."

    try:
        path.stat()
    except OSError as error:
        note(error)
        return
    if path.is_file():
        yield path, Path(path.name)
        return
    found = []
    for folder, subfolders, names in os.walk(path, onerror=note):
        subfolders[:] = [name for name in subfolders if not name.startswith(".")]
        found += [Path(folder, name) for name in names if _is_audio(name)]
    if not found:
        problems.setdefault(
            path, f"{path}: no WAV, FLAC, Ogg Vorbis, Opus, MP3 or AIFF files in this folder."
        )
    for audio_path in sorted(found):
        yield audio_path, audio_path.relative_to(path)


def _is_audio(name: str) -> bool:
    # macOS keeps a file's attributes in `._name` on disks that cannot hold them.
    return Path(name).suffix.lower() in AUDIO_SUFFIXES and not name.startswith("._")
