"""Choosing tracks from a folder, and making other files of them with ffmpeg."""

import subprocess
from collections.abc import Sequence
from pathlib import Path

import soundfile

from dalsegno.tracks import AUDIO_SUFFIXES


def choose_tracks(folder: Path, count: int | None, shortest_s: float = 0) -> list[Path]:
    """Tracks at even steps through the sorted folder: the same ones every time."""
    found = [
        path
        for path in sorted(folder.rglob("*"))
        if path.suffix.lower() in AUDIO_SUFFIXES and soundfile.info(path).duration >= shortest_s
    ]
    if not found:
        raise SystemExit(f"{folder}: holds no audio of {shortest_s:g} s or more.")
    count = min(count or len(found), len(found))
    return [found[index * len(found) // count] for index in range(count)]


def transcode(sources: Sequence[Path], options: Sequence[str], target: Path) -> Path:
    """Writes `target` unless it is there already, and never leaves half of it."""
    if not target.exists():
        partial = target.with_stem(f"{target.stem}.part")
        inputs = [argument for source in sources for argument in ("-i", source)]
        command = ["ffmpeg", "-nostdin", "-v", "error", "-y", *inputs, "-vn", *options, partial]
        subprocess.run(command, check=True)
        partial.replace(target)
    return target
