import os
from pathlib import Path

import pytest

from dalsegno.tracks import find_tracks


@pytest.fixture(autouse=True)
def folders(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = "ost/a.wav ost/a.OGG ost/boss/a.wav ost/._a.wav ost/.trash/b.wav ost/a.txt dlc/a.wav"
    for path in map(Path, names.split()):
        path.parent.mkdir(exist_ok=True)
        path.touch()


def map_paths(tracks):
    return sorted(track.map_path.as_posix() for track in tracks)


def test_maps_go_beside_the_audio_and_clutter_is_skipped():
    tracks, problems = find_tracks([Path("ost")], None)
    assert problems == {}
    assert map_paths(tracks) == [
        "ost/a.OGG.segno.json",
        "ost/a.wav.segno.json",
        "ost/boss/a.wav.segno.json",
    ]


def test_an_output_folder_mirrors_subfolders():
    tracks, _ = find_tracks([Path("ost")], Path("maps"))
    assert map_paths(tracks) == [
        "maps/a.OGG.segno.json",
        "maps/a.wav.segno.json",
        "maps/boss/a.wav.segno.json",
    ]


def test_a_track_named_twice_is_taken_once(tmp_path):
    tracks, problems = find_tracks([Path("dlc"), tmp_path / "dlc/a.wav"], None)
    assert (map_paths(tracks), problems) == (["dlc/a.wav.segno.json"], {})


def test_two_sources_never_share_a_map():
    tracks, problems = find_tracks([Path("dlc"), Path("ost/a.wav")], Path("maps"))
    assert [track.audio_path for track in tracks] == [Path("dlc/a.wav")]
    assert "would replace" in problems[Path("ost/a.wav")]


def test_a_missing_path_and_a_folder_without_audio_are_reported():
    Path("empty").mkdir()
    tracks, problems = find_tracks([Path("gone"), Path("empty"), Path("dlc")], None)
    assert len(tracks) == 1
    assert "No such file" in problems[Path("gone")]
    assert "no WAV" in problems[Path("empty")]


@pytest.mark.parametrize("paths", [["dlc"], ["dlc/pipe.wav", "dlc/a.wav"]])
def test_a_pipe_is_reported_and_the_rest_is_taken(paths):
    os.mkfifo("dlc/pipe.wav")
    tracks, problems = find_tracks(map(Path, paths), None)
    assert map_paths(tracks) == ["dlc/a.wav.segno.json"]
    assert "a pipe" in problems[Path("dlc/pipe.wav")]
