import ctypes.util
import json
from pathlib import Path

import mido
import numpy as np
import pytest

from dalsegno_training.corpus.pieces import Piece, read_set


@pytest.fixture(scope="session")
def soundfont():
    path = Path("/usr/share/sounds/sf2/TimGM6mb.sf2")
    if not path.exists() or not ctypes.util.find_library("fluidsynth"):
        pytest.skip("needs Debian's fluidsynth and timgm6mb-soundfont")
    return path


@pytest.fixture(scope="session")
def write_midi(tmp_path_factory):
    """Notes are (start, end, pitch) and other events (time, message), all in quarter notes."""

    def write(notes, events=(), path=None):
        played = []
        for start, end, pitch in notes:
            played.append((start, mido.Message("note_on", note=pitch, velocity=100)))
            played.append((end, mido.Message("note_off", note=pitch)))
        midi = mido.MidiFile(ticks_per_beat=480)
        for timed in (events, played):
            track, before = midi.add_track(), 0
            for at, message in sorted(timed, key=lambda event: event[0]):
                track.append(message.copy(time=round(at * 480) - before))
                before = round(at * 480)
        path = path or tmp_path_factory.mktemp("midi") / "tune.mid"
        midi.save(path)
        return path

    return write


@pytest.fixture(scope="session")
def data(tmp_path_factory, write_midi):
    """One tune in two splits: ABAC, of two bars each at 120. Beat `i` plays pitch 50 + `i`."""
    folder = tmp_path_factory.mktemp("data") / "slms"
    folder.mkdir()
    segments = [[4 * index, 4 * index + 4, label] for index, label in enumerate("ABAC")]
    for split in ("train", "validation"):
        notes = [(beat, beat + 0.25, 50 + beat) for beat in range(32)]
        write_midi(notes, path=folder / f"{split}.mid")
        facts = {
            "split": split,
            "duration": 16,
            "beats": [beat / 2 for beat in range(32)],
            "downbeats": list(range(0, 16, 2)),
            "annotations": [{"level": "section", "segments": segments}],
        }
        (folder / f"{split}.json").write_text(json.dumps(facts))
    return folder.parent


@pytest.fixture(scope="session")
def tune(data) -> Piece:
    return read_set(data / "slms", "train")[0]


@pytest.fixture(scope="session")
def onsets_near():
    """For each time, when the sound around it first passes a fifth of its peak."""

    def find(samples, rate, times_s):
        found = []
        for time_s in times_s:
            first = max(0, round((time_s - 0.1) * rate))
            around = np.abs(samples[first : round((time_s + 0.1) * rate)])
            found.append((first + np.argmax(around > around.max() / 5)) / rate)
        return np.array(found)

    return find
