"""A map in a musician's terms: its length, tempo, metre and form."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

from dalsegno.maps.types import SegmentMap


@dataclass(frozen=True)
class Summary:
    """Tempi and metres are listed by how long they hold, longest first."""

    duration_s: float
    bpm: list[float]
    beats_per_bar: list[int]
    bars: int
    form: list[str]


def summarize(segment_map: SegmentMap) -> Summary:
    tempi = ((round(span.bpm, 1), span.end - span.start) for span in segment_map.tempo)
    metres = ((span.beats_per_bar, span.end - span.start) for span in segment_map.metre)
    return Summary(
        duration_s=segment_map.audio.frames / segment_map.audio.sample_rate,
        bpm=_longest_first(tempi),
        beats_per_bar=[int(beats) for beats in _longest_first(metres)],
        bars=len(segment_map.bars),
        form=[section.label for section in segment_map.sections],
    )


def _longest_first(spans: Iterable[tuple[float, int]]) -> list[float]:
    totals: Counter[float] = Counter()
    for value, frames in spans:
        totals[value] += frames
    return [value for value, _ in totals.most_common()]
