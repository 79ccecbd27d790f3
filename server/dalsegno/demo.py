"""A short piece of our own, synthesised on the spot, whose true structure is known."""

import io
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
import soundfile

from dalsegno.analysis.result import Role
from dalsegno.arrays import Floats
from dalsegno.atomic import write_atomically
from dalsegno.errors import DalsegnoError

SAMPLE_RATE = 44100
# At this tempo an eighth note is a whole number of frames.
BPM = 126
BEATS_PER_BAR = 4
EIGHTH_FRAMES = SAMPLE_RATE * 30 // BPM
BAR_EIGHTHS = 2 * BEATS_PER_BAR
BAR_FRAMES = BAR_EIGHTHS * EIGHTH_FRAMES
PEAK = 0.8


@dataclass(frozen=True)
class TrueSection:
    start_s: float
    end_s: float
    label: str
    role: Role


@dataclass(frozen=True)
class Piece:
    samples: Floats  # (frames, 2), float32
    sample_rate: int
    bpm: float
    beats_per_bar: int
    beats_s: Floats
    bars_s: Floats
    sections: list[TrueSection]


@dataclass(frozen=True)
class _Voice:
    harmonics: tuple[float, ...]
    attack_s: float
    decay_s: float
    gain: float
    pan: float  # 0 is left, 1 is right


@dataclass(frozen=True)
class _Part:
    """One section of the score.

    A pattern has a character for each eighth of a bar: `.` rests, `-` holds, and a digit plays
    that note of the chord, counted upwards from the root. A tune has a word for each eighth.
    """

    label: str
    role: Role
    chords: str
    patterns: tuple[tuple[_Voice, int, str], ...]  # voice, semitones up, pattern
    tunes: tuple[tuple[_Voice, int, str], ...] = ()
    drums: tuple[str, str, str] = ("", "", "")  # kick, snare, hi-hat
    crash: bool = True


_BASS = _Voice((1, 0.55, 0.25, 0.12, 0.05), 0.004, 0.45, 0.30, 0.5)
_HARP = _Voice((1, 0.45, 0.3, 0.12, 0.08, 0.04), 0.002, 0.22, 0.13, 0.3)
_STRINGS = _Voice((1, 0.5, 0.33, 0.22, 0.15, 0.1), 0.09, 4.0, 0.05, 0.65)
_FLUTE = _Voice((1, 0.22, 0.12, 0.03), 0.018, 1.4, 0.21, 0.55)
_BRASS = _Voice((1, 0.7, 0.55, 0.35, 0.22, 0.14, 0.08), 0.012, 1.6, 0.15, 0.45)
_BELL = _Voice((1, 0, 0.1, 0.3), 0.002, 0.35, 0.08, 0.8)

# MIDI pitches of each chord's root, third and fifth.
_CHORDS = {
    "Am": (45, 48, 52),
    "C": (48, 52, 55),
    "Dm": (50, 53, 57),
    "E": (40, 44, 47),
    "Em": (40, 43, 47),
    "F": (41, 45, 48),
    "G": (43, 47, 50),
}
_VERSE_CHORDS = "Am Am F G Am Am Dm E"
_VERSE = """
    69 - 72 74 76 - - 74    72 - 71 72 69 - - .    69 - 72 - 77 - 76 72    74 - - 71 67 - - .
    69 - 72 74 76 - - 74    72 - 71 72 69 - 76 -   77 - 76 74 69 - 74 -    71 - - 68 64 - - .
"""
_CHORUS = """
    79 - - - 76 - 79 -      79 - - 77 74 - - -     77 - - - 72 - 77 -      76 - - 74 72 - - .
    81 - - - 77 - 81 -      79 - - 76 71 - 76 -    77 - 76 - 74 - 72 -     74 - - - - - . .
"""
_PAD = tuple((_STRINGS, 12, f"{note}-------") for note in (0, 1, 2, 3))
_VERSE_BAND = ((_BASS, -12, "0--0--2-"), (_HARP, 12, "02343212"))
_CHORUS_PART = _Part(
    "B",
    "secondary theme",
    "C G F C F Em Dm G",
    ((_BASS, -12, "00300032"), *_PAD),
    ((_BRASS, 0, _CHORUS), (_FLUTE, -12, _CHORUS)),
    ("x..xx...", "..x...x.", "xxxxxxxx"),
)
_SCORE = (
    _Part(
        "I",
        "intro",
        "Am F Am E",
        ((_HARP, 12, "03230323"), (_BASS, -12, "0-------")),
        drums=("", "", "x.x.x.x."),
        crash=False,
    ),
    _Part(
        "A",
        "main theme",
        _VERSE_CHORDS,
        _VERSE_BAND,
        ((_FLUTE, 0, _VERSE),),
        ("x...x...", "......x.", "x.x.x.x."),
    ),
    _CHORUS_PART,
    _Part(
        "A'",
        "main theme",
        _VERSE_CHORDS,
        (*_VERSE_BAND, (_BELL, 36, "2-1-0-1-")),
        ((_FLUTE, 0, _VERSE), (_BELL, 12, _VERSE)),
        ("x...x...", "..x...x.", "x.x.x.xx"),
    ),
    _CHORUS_PART,
    _Part(
        "O",
        "outro",
        "F G Am Am",
        ((_BASS, -12, "0-------"), (_HARP, 12, "0-2-3-4-"), *_PAD),
        ((_BELL, 12, "72 - - - 69 - - - 71 - - - 74 - - - 69 - - - - - - -"),),
        ("x.......", "", ""),
    ),
)


def compose() -> Piece:
    """76 seconds in 4/4: intro, A, B, A varied, B, outro. The same samples every time."""
    bar_s = BAR_FRAMES / SAMPLE_RATE
    edges = np.cumsum([0] + [len(part.chords.split()) for part in _SCORE]).tolist()
    bars = edges[-1]
    mix = np.zeros((2, bars * BAR_FRAMES), np.float32)
    sections = []
    for part, first_bar, end_bar in zip(_SCORE, edges, edges[1:], strict=False):
        sections.append(TrueSection(first_bar * bar_s, end_bar * bar_s, part.label, part.role))
        for eighth, sound in _play(part):
            room = mix[:, first_bar * BAR_FRAMES + eighth * EIGHTH_FRAMES :][:, : sound.shape[1]]
            room += sound[:, : room.shape[1]]

    # A quiet echo from the other side, a dotted eighth later, stands in for a room.
    echo_frames = 3 * EIGHTH_FRAMES // 2
    mix[:, echo_frames:] += 0.12 * mix[::-1, :-echo_frames]
    mix[:, -BAR_FRAMES:] *= np.linspace(1, 0, BAR_FRAMES, dtype=np.float32)
    mix *= PEAK / max(mix.max(), -mix.min())
    beats_s = np.arange(bars * BEATS_PER_BAR) * (60 / BPM)
    samples = np.column_stack([mix[0], mix[1]])
    return Piece(
        samples, SAMPLE_RATE, BPM, BEATS_PER_BAR, beats_s, beats_s[::BEATS_PER_BAR], sections
    )


def write_demo(folder: Path) -> Path:
    """Writes the piece as a WAV file in `folder`, and returns its path."""
    path = folder / "dalsegno-demo.wav"
    wav = io.BytesIO()
    soundfile.write(wav, compose().samples, SAMPLE_RATE, "PCM_16", format="WAV")
    try:
        write_atomically(path, wav.getvalue())
    except OSError as error:
        raise DalsegnoError(
            f"{path}: cannot be written ({error.strerror}). Choose another folder with -o DIR."
        ) from error
    return path


def _play(part: _Part) -> Iterator[tuple[int, Floats]]:
    """Every sound of a part, shaped (2, frames), with the eighth on which it starts."""
    *kit, crash = _drum_kit()
    if part.crash:
        yield 0, crash
    for voice, shift, tune in part.tunes:
        for eighth, pitch, eighths in _notes(tune.split()):
            yield eighth, _tone(voice, pitch + shift, eighths)
    for bar, chord in enumerate(part.chords.split()):
        start = bar * BAR_EIGHTHS
        for voice, shift, pattern in part.patterns:
            for eighth, degree, eighths in _notes(list(pattern)):
                pitch = _CHORDS[chord][degree % 3] + 12 * (degree // 3) + shift
                yield start + eighth, _tone(voice, pitch, eighths)
        for drum, pattern in zip(kit, part.drums, strict=True):
            yield from ((start + eighth, drum) for eighth, hit in enumerate(pattern) if hit == "x")


def _notes(words: list[str]) -> Iterator[tuple[int, int, int]]:
    """The start, number and length of each note, in eighths."""
    starts = [eighth for eighth, word in enumerate(words) if word != "-"]
    for start, end in zip(starts, [*starts[1:], len(words)], strict=True):
        if words[start] != ".":
            yield start, int(words[start]), end - start


@cache
def _tone(voice: _Voice, pitch: int, eighths: int) -> Floats:
    release_s = 0.08
    time_s = _clock(eighths * EIGHTH_FRAMES / SAMPLE_RATE + release_s)
    phase = 2 * np.pi * 440 * 2 ** ((pitch - 69) / 12) * time_s
    wave = np.zeros_like(time_s)
    for number, level in enumerate(voice.harmonics, 1):
        wave += level * np.sin(number * phase)
    gate = np.minimum(1, np.minimum(time_s / voice.attack_s, time_s[::-1] / release_s))
    return _pan(voice.gain * wave * gate * np.exp(-time_s / voice.decay_s), voice.pan)


@cache
def _drum_kit() -> tuple[Floats, ...]:
    """Kick, snare, hi-hat and crash."""
    time_s = _clock(1.5)
    noise = np.random.default_rng(1).standard_normal(len(time_s) + 1, np.float32)
    dull, bright = noise[1:] + noise[:-1], np.diff(noise)
    sweep = np.sin(2 * np.pi * (48 * time_s + 2.5 * (1 - np.exp(-time_s / 0.025))))
    shell = np.sin(2 * np.pi * 190 * time_s)
    drums = (
        (0.5 * sweep, 0.08, 0.5),
        (0.07 * dull + 0.14 * shell, 0.05, 0.5),
        (0.03 * bright, 0.018, 0.65),
        (0.035 * bright, 0.25, 0.35),
    )
    return tuple(
        _pan((wave * np.exp(-time_s / decay_s))[time_s < 6 * decay_s], pan)
        for wave, decay_s, pan in drums
    )


def _clock(duration_s: float) -> Floats:
    return np.arange(round(duration_s * SAMPLE_RATE), dtype=np.float32) / SAMPLE_RATE


def _pan(wave: Floats, pan: float) -> Floats:
    return np.outer(np.sqrt([1 - pan, pan], dtype=np.float32), wave)
