"""The audio that a piece is scored on.

MIDI is played by the fluidsynth program at 44.1 kHz with its defaults and cut to the labelled
duration. Tracker modules are played once through by libopenmpt. Both are kept as
`<cache>/<set>/<name>.wav`. Recordings are read as they are, an intro and its loop joined.

fluidsynth sounds a note about 3 ms after its time in the file. The labels are not moved for that.
"""

import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import platformdirs
import soundfile

from dalsegno.arrays import Floats
from dalsegno.errors import CorpusError
from dalsegno_training.corpus.modules import render_module
from dalsegno_training.corpus.pieces import Piece

RATE = 44100
USER_CACHE = platformdirs.user_cache_path("dalsegno") / "evaluation"
# Where the fluid-soundfont-gm package of Debian and Ubuntu puts it.
FLUID_R3 = Path("/usr/share/sounds/sf2/FluidR3_GM.sf2")
# fluidsynth dithers, so a render with no notes in it is not all zeros.
EMPTY_PEAK = 8 / 32768


def read_audio(piece: Piece, cache: Path, soundfont: Path = FLUID_R3) -> tuple[Floats, int]:
    """Float32 samples of shape (frames, channels), and their rate. Renders what is not cached."""
    files = piece.files
    if "orders" in piece.facts or files[0].suffix.lower() in (".mid", ".midi"):
        files = [cache / piece.set_name / f"{piece.name}.wav"]
        if not files[0].exists():
            _render(piece, files[0], soundfont)
    try:
        parts = [soundfile.read(file, dtype="float32", always_2d=True) for file in files]
    except soundfile.LibsndfileError as error:
        raise CorpusError(f"{files[0]}: cannot be read as audio ({error}).") from error
    return np.concatenate([samples for samples, _ in parts]), parts[0][1]


def is_empty(samples: Floats) -> bool:
    """fluidsynth plays a rare file as nothing at all, which says nothing about the analysis."""
    return not (np.abs(samples) >= EMPTY_PEAK).any()


def _render(piece: Piece, target: Path, soundfont: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    # Renamed into place, so that an interrupted run leaves no half of a file to be scored later.
    with TemporaryDirectory(dir=target.parent) as scratch:
        wav = Path(scratch) / target.name
        if "orders" in piece.facts:
            soundfile.write(wav, render_module(piece.files[0]), RATE, subtype="FLOAT")
        else:
            _play_midi(piece.files[0], soundfont, wav)
            frames = round(piece.facts["duration"] * RATE)
            soundfile.write(wav, soundfile.read(wav, frames, dtype="int16")[0], RATE)
        wav.replace(target)


def _play_midi(midi: Path, soundfont: Path, wav: Path) -> None:
    # Given a missing soundfont, fluidsynth takes the system's default and does not fail.
    if not soundfont.is_file():
        raise CorpusError(f"{soundfont}: no such soundfont. Name FluidR3_GM.sf2 with --soundfont.")
    command = ["fluidsynth", "-ni", "-r", str(RATE), "-F", str(wav), str(soundfont), str(midi)]
    try:
        subprocess.run(command, capture_output=True, check=True)
    except FileNotFoundError as error:
        raise CorpusError(f"{midi}: playing MIDI needs fluidsynth. Install it.") from error
    except subprocess.CalledProcessError as error:
        cause = error.stderr.decode(errors="replace").strip()
        raise CorpusError(f"{midi}: fluidsynth cannot play it ({cause}).") from error
