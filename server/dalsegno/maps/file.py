"""Reads and writes `<audio file name>.segno.json`."""

import codecs
import errno
import json
import os
import re
from pathlib import Path

import msgspec

from dalsegno.atomic import write_atomically
from dalsegno.errors import MapError
from dalsegno.maps.rules import broken_rules
from dalsegno.maps.types import FORMAT, VERSION, SegmentMap

SUFFIX = ".segno.json"
MAX_MIB = 64
NUMBERS_PER_LINE = 8

_UNREADABLE = (msgspec.DecodeError, UnicodeDecodeError, RecursionError)
# How our maps begin. It still tells one from a stranger's file when the rest is damaged.
_OPENING = re.compile(
    rb'\s*\{\s*"format"\s*:\s*"%b"\s*,\s*"version"\s*:\s*(\d{1,9})(?:\.0+)?\s*,' % FORMAT.encode()
)


class _Header(msgspec.Struct):
    format: str
    version: int


def load_map(path: str | os.PathLike[str]) -> SegmentMap:
    """Reads a map and checks its types and rules. Raises MapError."""
    path = Path(path)
    return decode_map(_read(path), str(path))


def save_map(segment_map: SegmentMap, path: str | os.PathLike[str]) -> None:
    """Writes a map atomically. Raises MapError rather than replace anything but one of our maps."""
    path = Path(path)
    content = encode_map(segment_map)
    _parse(content, f"{path}: not written, because the map is invalid", "")
    replaceable_map(path)
    try:
        write_atomically(path, content)
    except OSError as error:
        raise unwritable(path, error.errno) from error


def replaceable_map(path: Path) -> SegmentMap | None:
    """The map at `path`, or None if it is missing, empty or damaged. Raises if it must be kept."""
    if not os.path.lexists(path):
        return None
    content = _read(path)
    if content and not _is_ours(content, str(path)):
        raise MapError(f"{path}: not a dalsegno map, so it is left alone. Move or delete it.")
    try:
        return decode_map(content, str(path))
    except MapError:
        return None


def unwritable(path: Path, code: int | None) -> MapError:
    return MapError(
        f"{path}: cannot be written ({os.strerror(code or errno.EIO)}). "
        "Choose another folder (-o DIR on the command line)."
    )


def decode_map(content: bytes, name: str) -> SegmentMap:
    """`name` is what error messages call the file."""
    content = content.removeprefix(codecs.BOM_UTF8)
    if not _is_ours(content, name):
        raise MapError(f"{name}: not a dalsegno map. `dalsegno analyze` makes *{SUFFIX} files.")
    return _parse(content, f"{name}: the map is damaged", " Run `dalsegno analyze` again.")


def encode_map(segment_map: SegmentMap) -> bytes:
    """JSON with a line for each segment, so that people can read it and diffs stay small."""
    return (_lay_out(msgspec.to_builtins(segment_map), "") + "\n").encode()


def _read(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            content = file.read(MAX_MIB * 2**20 + 1)
    except OSError as error:
        raise MapError(f"{path}: cannot be read ({error.strerror}).") from error
    if len(content) > MAX_MIB * 2**20:
        raise MapError(f"{path}: larger than the limit of {MAX_MIB} MiB for a map.")
    return content


def _is_ours(content: bytes, name: str) -> bool:
    """Raises for a map of a newer format, which we can neither read nor safely replace."""
    content = content.removeprefix(codecs.BOM_UTF8)
    if opening := _OPENING.match(content):
        header = _Header(FORMAT, int(opening[1]))
    else:
        try:
            header = msgspec.convert(_json_values(content), _Header)
        except _UNREADABLE:
            return False
    if header.format == FORMAT and header.version > VERSION:
        raise MapError(
            f"{name}: the map has format version {header.version}, and this dalsegno knows only "
            f"version {VERSION}. Upgrade dalsegno."
        )
    return header.format == FORMAT


def _parse(content: bytes, problem: str, advice: str) -> SegmentMap:
    try:
        segment_map = msgspec.convert(_json_values(content), SegmentMap)
    except _UNREADABLE as error:
        raise MapError(f"{problem}: {error}.{advice}") from error
    if broken := next(broken_rules(segment_map), None):
        raise MapError(f"{problem}: {broken}.{advice}")
    return segment_map


def _json_values(content: bytes) -> object:
    # Engines that hold every number as a double write 1 back as 1.0. msgspec's lax mode is no
    # answer: it takes strings for numbers too, and still refuses 1.0 as the version.
    return msgspec.json.Decoder(float_hook=_int_if_whole).decode(content)


def _int_if_whole(text: str) -> float:
    number = msgspec.json.decode(text, type=float)
    return int(number) if number.is_integer() else number


def _lay_out(value: object, indent: str) -> str:
    inner = indent + "  "
    if isinstance(value, dict) and any(isinstance(item, list) for item in value.values()):
        brackets = "{}"
        lines = [f'"{key}": {_lay_out(item, inner)}' for key, item in value.items()]
    elif isinstance(value, list) and value:
        brackets = "[]"
        per_line = 1 if isinstance(value[0], dict) else NUMBERS_PER_LINE
        rows = (value[at : at + per_line] for at in range(0, len(value), per_line))
        lines = [json.dumps(row, ensure_ascii=False)[1:-1] for row in rows]
    else:
        return json.dumps(value, ensure_ascii=False)
    body = ",\n".join(inner + line for line in lines)
    return f"{brackets[0]}\n{body}\n{indent}{brackets[1]}"
