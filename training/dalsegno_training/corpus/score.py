"""MIDI as tables of notes and controls in seconds, which are quick to re-arrange and play."""

from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

import mido
import numpy as np
from numpy.typing import NDArray

from dalsegno.arrays import Floats
from dalsegno.errors import CorpusError

NOTE = np.dtype(
    [("start", "f8"), ("end", "f8")]
    + [(name, "i4") for name in ("channel", "pitch", "velocity", "program")]
)
CONTROL = np.dtype([("start", "f8"), ("channel", "i4"), ("number", "i4"), ("value", "i4")])
Table = NDArray[Any]

DRUMS = 9
VOLUME, EXPRESSION, PEDAL = 7, 11, 64
# Pitch bend is stored as one more controller, past MIDI's own 128.
BEND = 128
BEND_CENTRE = 8192


@dataclass(frozen=True)
class Score:
    """The sustain pedal is already in the notes' ends."""

    notes: Table
    controls: Table
    beats_s: Floats  # the file's own grid, which may have nothing to do with its notes
    downbeats_s: Floats
    on_grid: float  # the share of notes that start on a sixteenth or a triplet of that grid


@lru_cache(maxsize=2048)
def read_score(path: Path) -> Score:
    try:
        midi = mido.MidiFile(path, clip=True)
    except (OSError, EOFError, ValueError, mido.KeySignatureError) as error:
        raise CorpusError(f"{path}: not a MIDI file that can be read ({error}).") from error
    if midi.ticks_per_beat <= 0:
        raise CorpusError(f"{path}: not timed in beats. Export it with ticks to the quarter note.")
    events: list[tuple[float, Any]] = []
    for track in midi.tracks:
        ticks = np.cumsum([message.time for message in track]) / midi.ticks_per_beat
        events += zip(ticks.tolist(), track, strict=True)
    events.sort(key=lambda event: event[0])
    notes, controls = _play_through(events)
    if len(notes) == 0:
        raise CorpusError(f"{path}: the file holds no notes.")
    end = float(notes["end"].max()) + 1
    off = np.min([np.abs((notes["start"] * n + 0.5) % 1 - 0.5) / n for n in (3, 4)], axis=0)

    changes = [(0.0, 0.5)] + [(at, m.tempo / 1e6) for at, m in events if m.type == "set_tempo"]
    knots, quarter_s = np.array([*changes, (max(end, changes[-1][0]), 0)]).T
    knots_s = np.append(0, np.cumsum(np.diff(knots) * quarter_s[:-1]))
    for column in (notes["start"], notes["end"], controls["start"]):
        column[:] = np.interp(column, knots, knots_s)
    beats_s, downbeats_s = (np.interp(grid, knots, knots_s) for grid in _grid(events, end))
    return Score(notes, controls, beats_s, downbeats_s, float(np.mean(off < 0.02)))


def _play_through(events: list[tuple[float, Any]]) -> tuple[Table, Table]:
    """Notes and controls, timed in quarter notes."""
    notes: list[list[float]] = []
    controls = []
    programs, pedalled = [0] * 16, [False] * 16
    sounding: dict[tuple[int, int], list[float]] = {}
    held: list[dict[int, list[float]]] = [{} for _ in range(16)]
    for at, message in events:
        channel = getattr(message, "channel", 0)
        if message.type in ("note_on", "note_off"):
            if note := sounding.pop((channel, message.note), None):
                note[1] = at
                if pedalled[channel]:
                    held[channel][message.note] = note
            if message.type == "note_on" and message.velocity:
                # Left to ring, a note of this pitch would end the new one when the pedal lifts.
                if note := held[channel].pop(message.note, None):
                    note[1] = at
                notes.append(
                    [at, at + 1, channel, message.note, message.velocity, programs[channel]]
                )
                sounding[channel, message.note] = notes[-1]
        elif message.type == "program_change":
            programs[channel] = message.program
        elif message.type == "pitchwheel":
            controls.append((at, channel, BEND, message.pitch + BEND_CENTRE))
        elif message.is_cc(VOLUME) or message.is_cc(EXPRESSION):
            controls.append((at, channel, message.control, message.value))
        elif message.is_cc(PEDAL):
            pedalled[channel] = message.value >= 64
            while held[channel] and not pedalled[channel]:
                held[channel].popitem()[1][1] = at
    return np.array([tuple(note) for note in notes], NOTE), np.array(controls, CONTROL)


def _grid(events: list[tuple[float, Any]], end: float) -> tuple[Floats, Floats]:
    """Beats and downbeats in quarter notes. Compound time is counted in dotted beats."""
    metres = [(0.0, 4, 4)]
    metres += [(at, m.numerator, m.denominator) for at, m in events if m.type == "time_signature"]
    beats, downbeats = [], []
    stops = [min(at, end) for at, _, _ in metres[1:]] + [end]
    for (start, count, unit), stop in zip(metres, stops, strict=True):
        group = 3 if unit == 8 and count in (6, 9, 12) else 1
        beats.append(np.arange(start, stop - 1e-6, 4 / unit * group))
        downbeats.append(beats[-1][:: max(1, count // group)])
    return np.concatenate(beats), np.concatenate(downbeats)
