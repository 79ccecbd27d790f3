"""Puts boundaries, labels and roles together as phrases and sections that tile the audio."""

from dataclasses import replace
from typing import TypeVar

import numpy as np

from dalsegno.analysis.boundaries import Boundaries
from dalsegno.analysis.form import label_segments
from dalsegno.analysis.hearing import StructureEvidence, chance
from dalsegno.analysis.pauses import inside
from dalsegno.analysis.result import SILENCE, Phrase, Section
from dalsegno.analysis.roles import assign_roles
from dalsegno.analysis.silence import Music
from dalsegno.arrays import Floats, Ints
from dalsegno.model import LevelSettings, Settings

# Silence is a segment of its own from this long; less is part of its neighbour. A bounce often
# ends with a few seconds of it, which are the last note's.
LEADING_SILENCE_S, TRAILING_SILENCE_S = 1.5, 5.0

Segment = TypeVar("Segment", bound=Phrase)


def make_segments(
    structure: StructureEvidence,
    found: tuple[Boundaries, Boundaries],
    edges_s: Floats,
    music: Music,
    settings: Settings,
) -> tuple[list[Phrase], list[Section]]:
    """From phrase and section boundaries. `edges_s` times each edge of the pulses in the music."""
    phrase_edges, section_edges = (segment_edges(structure, each) for each in found)
    parts = _label(structure, found[1], edges_s, music, settings.section)
    labels = [part.label for part in parts]
    roles = assign_roles(structure, section_edges, labels, music.dies_away)
    sections = [Section(**vars(part), role=role) for part, role in zip(parts, roles, strict=True)]

    letters = np.unique([label.rstrip("'") for label in labels], return_inverse=True)[1]
    within = np.searchsorted(section_edges, phrase_edges[:-1], "right") - 1
    places = letters[within] * len(edges_s) + phrase_edges[:-1] - section_edges[within]
    phrases = _label(structure, found[0], edges_s, music, settings.phrase, places)
    return [replace(phrase, label=phrase.label.lower()) for phrase in phrases], sections


def silent_section(duration_s: float) -> Section:
    return Section(0.0, duration_s, SILENCE, 1.0, SILENCE)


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
    structure: StructureEvidence,
    found: Boundaries,
    edges_s: Floats,
    music: Music,
    settings: LevelSettings,
    places: Ints | None = None,
) -> list[Phrase]:
    edges = segment_edges(structure, found)
    times_s = (edges_s[edges] + music.start_s).tolist()
    silent = inside((edges_s[edges[1:]] + edges_s[edges[:-1]]) / 2, music.pauses_s)
    labels = label_segments(structure, edges, settings, silent, places)
    logits = found.evidence @ settings.confidence[:-1] + settings.confidence[-1]
    confidences = [1.0, *chance(logits).tolist()]
    return [
        Phrase(*row) for row in zip(times_s[:-1], times_s[1:], labels, confidences, strict=True)
    ]
