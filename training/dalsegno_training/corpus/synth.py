"""Plays notes through libfluidsynth, keeping each soundfont loaded between pieces."""

import ctypes
from ctypes import c_char_p, c_double, c_int, c_void_p
from functools import cache
from pathlib import Path

import numpy as np

from dalsegno.analysis.features import RATE
from dalsegno.arrays import Floats
from dalsegno.errors import CorpusError
from dalsegno_training.corpus.native import load_library
from dalsegno_training.corpus.score import BEND, Table

# Rendering time grows with the voices, and the quietest past these are not heard.
POLYPHONY = 48
LINEAR_INTERPOLATION = 1
# fluidsynth acts on events between blocks of this many frames.
BLOCK = 64
NOTE_OFF, CONTROL, NOTE_ON = range(3)


def play(notes: Table, controls: Table, soundfont: Path, duration_s: float) -> Floats:
    """Float32 mono at the features' rate, dry."""
    _keep_loaded(soundfont)
    # A reset leaves the last piece's notes dying away, so each piece gets a synth of its own.
    synth = _new_synth(soundfont)
    try:
        return _render(synth, notes, controls, duration_s)
    finally:
        _library().delete_fluid_synth(synth)


def _render(synth: int, notes: Table, controls: Table, duration_s: float) -> Floats:
    fluid = _library()
    fluid.fluid_synth_set_interp_method(synth, -1, LINEAR_INTERPOLATION)
    blocks = int(duration_s * RATE / BLOCK) + 1
    out = np.zeros((2, blocks * BLOCK), np.float32)
    left, right = out[0].ctypes.data, out[1].ctypes.data
    programs = [-1] * 16
    done = 0
    for block, kind, channel, key, value, program in _events(notes, controls, blocks):
        if block > done:
            at = done * BLOCK
            fluid.fluid_synth_write_float(synth, (block - done) * BLOCK, left, at, 1, right, at, 1)
            done = block
        if kind == NOTE_ON:
            if program != programs[channel]:
                fluid.fluid_synth_program_change(synth, channel, program)
                programs[channel] = program
            fluid.fluid_synth_noteon(synth, channel, key, value)
        elif kind == NOTE_OFF:
            fluid.fluid_synth_noteoff(synth, channel, key)
        elif key == BEND:
            fluid.fluid_synth_pitch_bend(synth, channel, value)
        else:
            fluid.fluid_synth_cc(synth, channel, key, value)
    return np.asarray(out[0] + out[1])


def _events(notes: Table, controls: Table, blocks: int) -> list[list[int]]:
    """Rows of block, kind, channel, key, value and program, ending with one at `blocks`."""

    def rows(at: Floats, kind: int, table: Table, *columns: str) -> Floats:
        stacked = np.zeros((len(table), 6))
        stacked[:, 0], stacked[:, 1] = np.round(at * RATE / BLOCK), kind
        for index, column in enumerate(("channel", *columns), start=2):
            stacked[:, index] = table[column]
        return stacked

    ends = np.maximum(notes["end"], notes["start"] + 0.02)
    events = np.vstack(
        [
            rows(ends, NOTE_OFF, notes, "pitch"),
            rows(controls["start"], CONTROL, controls, "number", "value"),
            rows(notes["start"], NOTE_ON, notes, "pitch", "velocity", "program"),
        ]
    ).astype(int)
    events = events[events[:, 0] < blocks]
    ordered = events[np.argsort(events[:, 0], kind="stable")]
    return [*ordered.tolist(), [blocks, NOTE_OFF, 0, 0, 0, 0]]


@cache
def _keep_loaded(soundfont: Path) -> int:
    """fluidsynth shares a soundfont's samples among synths for as long as one of them lives."""
    return _new_synth(soundfont)


def _new_synth(soundfont: Path) -> int:
    fluid = _library()
    synth: int = fluid.new_fluid_synth(_settings())
    if fluid.fluid_synth_sfload(synth, bytes(soundfont), 1) < 0:
        fluid.delete_fluid_synth(synth)
        raise CorpusError(f"{soundfont}: fluidsynth cannot load this as a soundfont.")
    return synth


@cache
def _settings() -> int:
    fluid = _library()
    # Its warnings, about presets that a soundfont lacks, would drown the progress bar.
    for level in (2, 3, 4):
        fluid.fluid_set_log_function(level, None, None)
    settings: int = fluid.new_fluid_settings()
    fluid.fluid_settings_setnum(settings, b"synth.sample-rate", RATE)
    fluid.fluid_settings_setint(settings, b"synth.polyphony", POLYPHONY)
    for name in (b"reverb.active", b"chorus.active", b"threadsafe-api", b"lock-memory"):
        fluid.fluid_settings_setint(settings, b"synth." + name, 0)
    return settings


@cache
def _library() -> ctypes.CDLL:
    def of_synth(ints: int) -> tuple[type[c_int], list[type]]:
        return c_int, [c_void_p] + [c_int] * ints

    return load_library(
        "fluidsynth",
        "fluidsynth",
        {
            "fluid_set_log_function": (c_void_p, [c_int, c_void_p, c_void_p]),
            "new_fluid_settings": (c_void_p, []),
            "fluid_settings_setnum": (c_int, [c_void_p, c_char_p, c_double]),
            "fluid_settings_setint": (c_int, [c_void_p, c_char_p, c_int]),
            "new_fluid_synth": (c_void_p, [c_void_p]),
            "delete_fluid_synth": (None, [c_void_p]),
            "fluid_synth_sfload": (c_int, [c_void_p, c_char_p, c_int]),
            "fluid_synth_write_float": (c_int, [c_void_p, c_int] + [c_void_p, c_int, c_int] * 2),
            "fluid_synth_set_interp_method": of_synth(2),
            "fluid_synth_program_change": of_synth(2),
            "fluid_synth_noteoff": of_synth(2),
            "fluid_synth_pitch_bend": of_synth(2),
            "fluid_synth_noteon": of_synth(3),
            "fluid_synth_cc": of_synth(3),
        },
    )
