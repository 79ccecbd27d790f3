import json
from pathlib import Path

import librosa
import mido
import numpy as np
import pytest
from scipy.stats import zscore

from dalsegno_training.corpus.pieces import read_set
from dalsegno_training.corpus.score import read_score
from dalsegno_training.paper.features import extract
from dalsegno_training.paper.render import Job, Source, plan, render
from dalsegno_training.paper.tracks import STEP_S, Track
from dalsegno_training.paper.versions import Version

SOUNDFONT = Path("/usr/share/sounds/sf2/TimGM6mb.sf2")


@pytest.fixture
def data(tmp_path: Path) -> Path:
    """Pieces of 8 s: a drum and an organ's C4, then from the boundary at 4 s its A4."""
    (tmp_path / "set").mkdir()
    track = [
        mido.Message("program_change", program=16),
        mido.Message("note_on", channel=9, note=42),
        mido.Message("note_on", note=60),
        mido.Message("note_off", note=60, time=3840),
        mido.Message("note_on", note=69),
        mido.Message("note_off", note=69, time=3840),
    ]
    annotations = [{"level": "section", "segments": [[0, 4, "A"], [4, 8, "B"]]}]
    for name, split in {"a": "train", "b": "train", "c": "test"}.items():
        mido.MidiFile(tracks=[mido.MidiTrack(track)]).save(tmp_path / "set" / f"{name}.mid")
        facts = {"split": split, "duration": 8, "annotations": annotations}
        (tmp_path / "set" / f"{name}.json").write_text(json.dumps(facts))
    return tmp_path


def test_features_are_librosas_defaults_z_scored():
    samples = np.random.default_rng(0).standard_normal(4 * 22050, np.float32)
    samples *= np.linspace(0.1, 1, len(samples), dtype=np.float32)
    rows = [
        librosa.feature.mfcc(y=samples, n_mfcc=13),
        np.abs(librosa.cqt(samples)),
        librosa.onset.onset_strength(y=samples),
    ]
    np.testing.assert_allclose(extract(samples), zscore(np.vstack(rows).T), atol=5e-3)


def test_silence_has_features_of_zero():
    assert np.abs(extract(np.zeros(4 * 22050, np.float32))).max() < 1e-3


def test_a_version_moves_times_and_pitches_but_not_drums_or_the_original(data):
    score = read_score(data / "set" / "a.mid")
    notes, _ = Version(0.8, -2).apply(score)
    assert notes[["start", "pitch"]].tolist() == [(0, 42), (0, 58), (5, 67)]
    assert score.notes[["start", "pitch"]].tolist() == [(0, 42), (0, 60), (4, 69)]


def test_training_takes_vary_and_test_pieces_are_played_as_written(data):
    takes = list(plan(data, data, Source("finetune", ["set"], [SOUNDFONT], 60)))
    assert sorted(job.piece.name for job in takes) == ["a"] * 30 + ["b"] * 30
    assert len({job.path for job in takes}) == 60
    assert {job.version.semitones for job in takes} == {-2, -1, 0, 1, 2}
    speeds = [job.version.speed for job in takes]
    assert 0.8 <= min(speeds) < 0.85 and 1.15 < max(speeds) <= 1.2
    [test] = plan(data, data, Source("test", ["set"], [SOUNDFONT], None))
    assert (test.piece.name, test.version) == ("c", Version(1, 0))


@pytest.mark.skipif(not SOUNDFONT.exists(), reason="needs the timgm6mb-soundfont package")
def test_the_boundary_of_a_version_is_where_its_sound_changes(data):
    [piece] = read_set(data / "set", "test")
    render(Job(piece, Version(0.8, 2), SOUNDFONT, data / "take.npz"))
    track = Track.load(data / "take.npz")
    assert (track.boundaries_s.tolist(), track.duration_s) == ([5], 10)
    # The constant-Q bins follow the 13 MFCC and start at C1, MIDI's 24.
    b4 = track.features[:, 13 + 71 - 24]
    assert np.argmax(b4 > 0) * STEP_S == pytest.approx(5, abs=0.1)
