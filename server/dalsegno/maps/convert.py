"""Restates an analysis, which is in seconds, as a map, which is in frames."""

from collections.abc import Iterator, Sequence
from typing import TypeVar

import numpy as np

from dalsegno.analysis import result
from dalsegno.arrays import Floats
from dalsegno.maps.types import (
    FORMAT,
    VERSION,
    Audio,
    Curves,
    MadeWith,
    Metre,
    Phrase,
    Section,
    SegmentMap,
    Tempo,
)

# More digits would say nothing true about a chance, and would make diffs noisy.
CHANCE_DIGITS = 3
# A grid rebuilt from the rounded tempo drifts by under 2 ms in an hour.
BPM_DIGITS = 4

_Segment = TypeVar("_Segment", bound=result.Phrase)
_Span = TypeVar("_Span", result.TempoSpan, result.MetreSpan)


def to_map(analysis: result.Analysis, audio: Audio, made_with: MadeWith) -> SegmentMap:
    """Whatever rounds to no frames at all, or to a frame outside the audio, is left out."""
    curve_points = _points(analysis.curve_s, audio)
    return SegmentMap(
        format=FORMAT,
        version=VERSION,
        audio=audio,
        made_with=made_with,
        tempo=[
            Tempo(start, end, round(float(span.bpm), BPM_DIGITS), bool(span.exact))
            for start, end, span in _spans(analysis.tempo, audio)
        ],
        metre=[
            Metre(start, end, int(span.beats_per_bar))
            for start, end, span in _spans(analysis.metre, audio)
        ],
        sections=[
            Section(start, end, section.label, section.role, _chance(section.confidence))
            for start, end, section in _tiles(analysis.sections, audio)
        ],
        phrases=[
            Phrase(start, end, phrase.label, _chance(phrase.confidence))
            for start, end, phrase in _tiles(analysis.phrases, audio)
        ],
        loops=[],
        jumps=[],
        bars=list(_points(analysis.bars_s, audio)),
        beats=list(_points(analysis.beats_s, audio)),
        curves=Curves(
            list(curve_points),
            [_chance(analysis.phrase_curve[index]) for index in curve_points.values()],
            [_chance(analysis.section_curve[index]) for index in curve_points.values()],
        ),
    )


def _points(times_s: Floats, audio: Audio) -> dict[int, int]:
    """Each distinct frame within the audio, with the index of the time that gave it."""
    frames = np.rint(times_s.astype(np.float64) * audio.sample_rate).astype(np.int64).tolist()
    return {frame: index for index, frame in enumerate(frames) if 0 <= frame < audio.frames}


def _tiles(segments: Sequence[_Segment], audio: Audio) -> Iterator[tuple[int, int, _Segment]]:
    # Each boundary is rounded once and shared by both sides, so no gap can open.
    edges = [0, *(_edge(segment.start_s, audio) for segment in segments[1:]), audio.frames]
    for start, end, segment in zip(edges, edges[1:], segments, strict=False):
        if start < end:
            yield start, end, segment


def _spans(spans: Sequence[_Span], audio: Audio) -> Iterator[tuple[int, int, _Span]]:
    next_starts = [*(_edge(span.start_s, audio) for span in spans[1:]), audio.frames]
    for span, next_start in zip(spans, next_starts, strict=False):
        start, end = _edge(span.start_s, audio), min(_edge(span.end_s, audio), next_start)
        if start < end:
            yield start, end, span


def _edge(time_s: float, audio: Audio) -> int:
    return min(max(round(float(time_s) * audio.sample_rate), 0), audio.frames)


def _chance(value: float) -> float:
    return round(float(value), CHANCE_DIGITS)
