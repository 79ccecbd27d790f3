"""What every map promises beyond its types, so that players need check nothing."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

from dalsegno.maps.types import Jump, Loop, Metre, Phrase, Section, SegmentMap, Tempo


def broken_rules(segment_map: SegmentMap) -> Iterator[str]:
    """A sentence for each promise that the map breaks."""
    frames, curves = segment_map.audio.frames, segment_map.curves
    yield from _rising("beats", segment_map.beats, frames)
    yield from _rising("bars", segment_map.bars, frames)
    yield from _rising("curves.frames", curves.frames, frames)
    yield from _in_order("tempo", segment_map.tempo, frames)
    yield from _in_order("metre", segment_map.metre, frames)
    yield from _tiling("phrases", segment_map.phrases, frames)
    yield from _tiling("sections", segment_map.sections, frames)
    if strays := set(segment_map.bars) - set(segment_map.beats):
        yield f"the bar line at frame {min(strays)} is not a beat"
    phrase_starts = {phrase.start for phrase in segment_map.phrases}
    if strays := {section.start for section in segment_map.sections} - phrase_starts:
        yield f"the section at frame {min(strays)} does not start a phrase"
    if not len(curves.frames) == len(curves.phrase) == len(curves.section):
        yield "the arrays in curves differ in length"
    for index, loop in enumerate(segment_map.loops):
        if loop.start >= loop.end:
            yield f"loops[{index}] does not end after its start"
        yield from _seam(f"loops[{index}]", loop, loop.end, loop.start, frames)
    if any(better.score < worse.score for better, worse in pairwise(segment_map.loops)):
        yield "loops are not ranked best first"
    for index, jump in enumerate(segment_map.jumps):
        yield from _seam(f"jumps[{index}]", jump, jump.from_, jump.to, frames)


def _rising(name: str, positions: Sequence[int], frames: int) -> Iterator[str]:
    if any(earlier >= later for earlier, later in pairwise([*positions, frames])):
        yield f"{name} must rise, and lie before the end of the audio"


def _in_order(
    name: str, spans: Sequence[Tempo | Metre | Phrase | Section], frames: int
) -> Iterator[str]:
    previous_end = 0
    for index, span in enumerate(spans):
        if not previous_end <= span.start < span.end <= frames:
            yield f"{name}[{index}] is empty, overlaps the one before or lies outside the audio"
        previous_end = span.end


def _tiling(name: str, spans: Sequence[Phrase | Section], frames: int) -> Iterator[str]:
    yield from _in_order(name, spans, frames)
    if [0, *(span.end for span in spans)] != [*(span.start for span in spans), frames]:
        yield f"{name} must cover the audio from frame 0 to {frames} without a gap"


def _seam(name: str, seam: Loop | Jump, leave: int, arrive: int, frames: int) -> Iterator[str]:
    lead, tail = seam.fade_lead, seam.crossfade - seam.fade_lead
    if tail < 0:
        yield f"{name} has a fade_lead longer than its crossfade"
    if arrive >= frames or min(leave, arrive) < lead or max(leave, arrive) + tail > frames:
        yield f"{name} or its fade lies outside the audio"
