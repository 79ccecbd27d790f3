"""Tracker modules: their audio through libopenmpt, and the labels that their patterns imply."""

import ctypes
from ctypes import c_char_p, c_double, c_int, c_size_t, c_void_p
from functools import cache
from pathlib import Path

import numpy as np

from dalsegno.arrays import Floats
from dalsegno.errors import CorpusError
from dalsegno_training.corpus.labels import BeatLabels, unlabelled
from dalsegno_training.corpus.native import load_library
from dalsegno_training.corpus.pieces import Piece

# libopenmpt rounds each tick to whole frames, so the labels' times hold at this rate alone.
MODULE_RATE = 44100
# A module does not say how many rows make a beat: we take the count that lands above this tempo.
SLOWEST_BPM = 88.0
BEATS_PER_BAR = 4
PHRASE_BEATS = 16


def render_module(path: Path) -> Floats:
    """Subsong 0, once through, as float32 mono at `MODULE_RATE`."""
    library = _library()
    try:
        data = path.read_bytes()
    except OSError as error:
        raise CorpusError(f"{path}: cannot be read ({error.strerror}).") from error
    module = library.openmpt_module_create_from_memory2(data, len(data), *[None] * 7)
    if not module:
        raise CorpusError(f"{path}: libopenmpt cannot read this as a tracker module.")
    try:
        library.openmpt_module_select_subsong(module, 0)
        library.openmpt_module_ctl_set_text(module, b"play.at_end", b"stop")
        expected_s = library.openmpt_module_get_duration_seconds(module)
        samples = np.zeros(int((expected_s + 1) * MODULE_RATE), np.float32)
        frames = library.openmpt_module_read_float_mono(
            module, MODULE_RATE, len(samples), samples.ctypes.data
        )
    finally:
        library.openmpt_module_destroy(module)
    return samples[:frames]


def label_module(piece: Piece) -> BeatLabels | None:
    """Beats from even divisions of each pattern; None unless the patterns are plainly in four.

    Patterns of an odd length or at another speed stay in the table with no weight.
    """
    starts_s, patterns, rows = np.array(piece.facts["orders"]).T
    lengths_s = np.diff(starts_s, append=piece.facts["duration"])
    row_s = float(np.median(lengths_s / rows))
    rows_per_beat = 2 ** np.floor(np.log2(60 / SLOWEST_BPM / row_s))
    steady = np.abs(lengths_s / rows / row_s - 1) < 0.002
    regular = steady & np.isin(rows, (32, 64, 128)) & (rows >= rows_per_beat * BEATS_PER_BAR)
    if regular.mean() < 0.5:
        return None
    counts = np.maximum(1, np.round(lengths_s / (row_s * rows_per_beat))).astype(int)
    order = np.repeat(np.arange(len(counts)), counts)
    place = np.arange(counts.sum()) - (np.cumsum(counts) - counts)[order]
    labels = unlabelled(starts_s[order] + place * (lengths_s / counts)[order])
    labels["downbeat"] = place % BEATS_PER_BAR == 0
    labels["rhythm_weight"] = regular[order]
    # Short patterns pair up into phrases, and we cannot tell which of them comes first.
    whole_phrase = counts[order] >= PHRASE_BEATS
    labels["phrase"] = np.where(place == 0, 1, 0.6 * (place % PHRASE_BEATS == 0))
    labels["phrase_weight"] = regular[order] * (whole_phrase | (place > 0))
    labels["phrase_label"] = np.where(whole_phrase, patterns[order], -1)
    # Sections start where phrases do, but not at every one.
    labels["section_weight"] = 0.5 * regular[order] * (labels["phrase"] == 0)
    return labels


@cache
def _library() -> ctypes.CDLL:
    return load_library(
        "openmpt",
        "libopenmpt0",
        {
            "openmpt_module_create_from_memory2": (c_void_p, [c_char_p, c_size_t] + [c_void_p] * 7),
            "openmpt_module_select_subsong": (c_int, [c_void_p, c_int]),
            "openmpt_module_ctl_set_text": (c_int, [c_void_p, c_char_p, c_char_p]),
            "openmpt_module_get_duration_seconds": (c_double, [c_void_p]),
            "openmpt_module_read_float_mono": (c_size_t, [c_void_p, c_int, c_size_t, c_void_p]),
            "openmpt_module_destroy": (None, [c_void_p]),
        },
    )
