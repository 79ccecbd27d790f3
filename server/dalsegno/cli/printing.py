"""The results of a batch, for people and for scripts."""

import json
import unicodedata
from bisect import bisect_left
from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict

from dalsegno.batch import Failed, Mapped, Outcome
from dalsegno.maps.summary import headline, summarize
from dalsegno.maps.types import Section, SegmentMap

# Enough of a long form to show its shape without wrapping the line.
FORM_LABELS = 16


def as_json(outcomes: Sequence[Outcome]) -> str:
    return json.dumps([_record(outcome) for outcome in outcomes], indent=2)


def as_text(outcomes: Sequence[Outcome]) -> str:
    """A table of sections for one track, and a line for each of several."""
    mapped = [outcome for outcome in outcomes if isinstance(outcome, Mapped)]
    if len(outcomes) == 1:
        return _one_track(mapped[0]) if mapped else ""
    counts = Counter(it.status if isinstance(it, Mapped) else "failed" for it in outcomes)
    totals = (
        f"{counts['analyzed']} analysed, {counts['up-to-date']} up to date, "
        f"{counts['failed']} failed"
    )
    return f"{_soundtrack(mapped)}\n\n{totals}" if mapped else totals


def _record(outcome: Outcome) -> dict[str, object]:
    if isinstance(outcome, Failed):
        return {"audio": str(outcome.audio_path), "status": "failed", "error": outcome.message}
    return {
        "audio": str(outcome.track.audio_path),
        "status": outcome.status,
        "map": str(outcome.track.map_path),
        **asdict(summarize(outcome.segment_map)),
    }


def _soundtrack(mapped: Sequence[Mapped]) -> str:
    rows = [["track", "length", "bpm", "beats/bar", "form"]]
    for outcome in mapped:
        summary = headline(outcome.segment_map)
        more = ["..."] if len(summary.form) > FORM_LABELS else []
        rows.append(
            [
                outcome.track.name,
                _clock(summary.duration_s, 0),
                _chief(summary.bpm),
                _chief(summary.beats_per_bar),
                " ".join(summary.form[:FORM_LABELS] + more),
            ]
        )
    return _table(rows, "<>>><")


def _one_track(outcome: Mapped) -> str:
    segment_map = outcome.segment_map
    summary = headline(segment_map)
    facts = [_clock(summary.duration_s, 0)]
    facts.append(f"{_listed(summary.bpm)} bpm" if summary.bpm else "no steady beat")
    if summary.beats_per_bar:
        facts += [f"{_listed(summary.beats_per_bar)} beats to the bar", f"{summary.bars} bars"]
    rows = [["section", "start", "start confidence", "length", "bars", "role", "phrases"]]
    rows += [_section_row(segment_map, section) for section in segment_map.sections]
    note = " (up to date)" if outcome.status == "up-to-date" else ""
    return (
        f"{outcome.track.name}: {', '.join(facts)}\n"
        f"Form: {' '.join(summary.form)}\n\n"
        f"{_table(rows, '<>>>><<')}\n\n"
        f"Map: {outcome.track.map_path}{note}"
    )


def _section_row(segment_map: SegmentMap, section: Section) -> list[str]:
    rate = segment_map.audio.sample_rate
    first_bar = bisect_left(segment_map.bars, section.start) + 1
    last_bar = bisect_left(segment_map.bars, section.end)
    return [
        section.label,
        _clock(section.start / rate, 1),
        f"{section.confidence:.0%}" if section.start else "",
        _clock((section.end - section.start) / rate, 1),
        f"{first_bar}-{last_bar}" if first_bar <= last_bar else "-",
        section.role,
        " ".join(it.label for it in segment_map.phrases if section.start <= it.start < section.end),
    ]


def _chief(values: Sequence[float]) -> str:
    """The value that holds longest, with a plus if there are others."""
    return f"{values[0]:g}{'+' if values[1:] else ''}" if values else "-"


def _listed(values: Sequence[float]) -> str:
    others = ", ".join(f"{value:g}" for value in values[1:4]) + (", ..." if values[4:] else "")
    return f"{values[0]:g} (also {others})" if others else f"{values[0]:g}"


def _clock(time_s: float, decimals: int) -> str:
    minutes, seconds = divmod(round(time_s, decimals), 60)
    width = 3 + decimals if decimals else 2
    return f"{minutes:.0f}:{seconds:0{width}.{decimals}f}"


def _table(rows: list[list[str]], alignments: str) -> str:
    widths = [max(map(_columns, cells)) for cells in zip(*rows, strict=True)]
    return "\n".join(
        "  ".join(
            f"{cell:{alignment}{width + len(cell) - _columns(cell)}}"
            for cell, alignment, width in zip(row, alignments, widths, strict=True)
        ).rstrip()
        for row in rows
    )


def _columns(text: str) -> int:
    """Japanese characters take two columns of a terminal, and combining accents none."""
    spacing = (char for char in text if not unicodedata.combining(char))
    return sum(2 if unicodedata.east_asian_width(char) in "WF" else 1 for char in spacing)
