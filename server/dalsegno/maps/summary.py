"""A map in a musician's terms: its length, tempo, metre and form."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace

from dalsegno.maps.types import SegmentMap

# Shorter is a fill or a hesitation; longer would hide a short passage in a tempo of its own.
MOMENT_S = 4.0


@dataclass(frozen=True)
class Summary:
    """Tempi and metres are listed by how long they hold, longest first."""

    duration_s: float
    bpm: list[float]
    beats_per_bar: list[int]
    bars: int
    form: list[str]


def summarize(segment_map: SegmentMap) -> Summary:
    tempi = ((_rounded(span.bpm), span.end - span.start) for span in segment_map.tempo)
    metres = ((span.beats_per_bar, span.end - span.start) for span in segment_map.metre)
    return Summary(
        duration_s=segment_map.audio.frames / segment_map.audio.sample_rate,
        bpm=_longest_first(tempi),
        beats_per_bar=[int(beats) for beats in _longest_first(metres)],
        bars=len(segment_map.bars),
        form=[section.label for section in segment_map.sections],
    )


def headline(segment_map: SegmentMap) -> Summary:
    """Leaves out tempi and metres that never outlast a moment or a bar, except the chief ones."""
    summary, bars = summarize(segment_map), segment_map.bars
    moment_frames = MOMENT_S * segment_map.audio.sample_rate
    tempi = {_rounded(it.bpm) for it in segment_map.tempo if it.end - it.start >= moment_frames}
    metres = {
        span.beats_per_bar
        for span in segment_map.metre
        if span.end - span.start >= moment_frames
        and bisect_left(bars, span.end) - bisect_left(bars, span.start) > 1
    }
    bpm, beats = summary.bpm, summary.beats_per_bar
    return replace(
        summary,
        bpm=bpm[:1] + [value for value in bpm[1:] if value in tempi],
        beats_per_bar=beats[:1] + [value for value in beats[1:] if value in metres],
    )


def _rounded(bpm: float) -> float:
    return round(bpm, 1)


def _longest_first(spans: Iterable[tuple[float, int]]) -> list[float]:
    totals: Counter[float] = Counter()
    for value, frames in spans:
        totals[value] += frames
    return [value for value, _ in totals.most_common()]
