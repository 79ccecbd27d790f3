"""Puts boundaries, labels and roles together as phrases and sections that tile the audio."""

from dataclasses import replace
from typing import TypeVar

import numpy as np

from dalsegno.analysis.boundaries import Boundaries
from dalsegno.analysis.form import label_segments
from dalsegno.analysis.hearing import StructureEvidence, chance
from dalsegno.analysis.result import Phrase, Section
from dalsegno.analysis.roles import assign_roles
from dalsegno.arrays import Floats, Ints
from dalsegno.model import LevelSettings

# Silence is a segment of its own from this long; less is part of its neighbour. A bounce often
# ends with a few seconds of it, which are the last note's.
LEADING_SILENCE_S, TRAILING_SILENCE_S = 1.5, 5.0
SILENCE = "silence"

Segment = TypeVar("Segment", bound=Phrase)


def make_phrases(
    structure: StructureEvidence, found: Boundaries, edges_s: Floats, settings: LevelSettings
) -> list[Phrase]:
    """`edges_s` gives the time in the file for each edge of the pulses."""
    phrases = _label(structure, found, edges_s, settings)
    return [replace(phrase, label=phrase.label.lower()) for phrase in phrases]


def make_sections(
    structure: StructureEvidence,
    found: Boundaries,
    edges_s: Floats,
    settings: LevelSettings,
    dies_away: bool,
) -> list[Section]:
    segments = _label(structure, found, edges_s, settings)
    labels = [segment.label for segment in segments]
    roles = assign_roles(structure, segment_edges(structure, found), labels, dies_away)
    return [Section(**vars(each), role=role) for each, role in zip(segments, roles, strict=True)]


def silent_section(duration_s: float) -> Section:
    return Section(0.0, duration_s, SILENCE, 1.0, "silence")


def silent_phrase(duration_s: float) -> Phrase:
    return Phrase(0.0, duration_s, SILENCE, 1.0)


def fill_ends(music: list[Segment], silence: Segment) -> list[Segment]:
    """Extends the segments of the music to the whole file, which `silence` spans."""
    tiled = list(music)
    if music[0].start_s >= LEADING_SILENCE_S:
        tiled.insert(0, replace(silence, end_s=music[0].start_s))
    if silence.end_s - music[-1].end_s >= TRAILING_SILENCE_S:
        tiled.append(replace(silence, start_s=music[-1].end_s))
    tiled[0] = replace(tiled[0], start_s=0.0)
    tiled[-1] = replace(tiled[-1], end_s=silence.end_s)
    return tiled


def segment_edges(structure: StructureEvidence, found: Boundaries) -> Ints:
    return np.concatenate([[0], found.pulses, [len(structure.logits)]])


def _label(
    structure: StructureEvidence, found: Boundaries, edges_s: Floats, settings: LevelSettings
) -> list[Phrase]:
    edges = segment_edges(structure, found)
    times_s = edges_s[edges].tolist()
    labels = label_segments(structure, edges, settings)
    logits = found.evidence @ settings.confidence[:-1] + settings.confidence[-1]
    confidences = [1.0, *chance(logits).tolist()]
    return [
        Phrase(*row) for row in zip(times_s[:-1], times_s[1:], labels, confidences, strict=True)
    ]
