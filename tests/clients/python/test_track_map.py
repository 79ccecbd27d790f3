import codecs
import json
import subprocess
import sys
from pathlib import Path

import pytest

import dalsegno_client
from dalsegno import save_map
from dalsegno.maps.file import decode_map
from dalsegno_client import MapError, Section, TrackMap


@pytest.fixture
def path(map_json, tmp_path):
    """A map as the server writes it."""
    save_map(decode_map(json.dumps(map_json).encode(), "a"), tmp_path / "a.segno.json")
    return tmp_path / "a.segno.json"


@pytest.fixture
def track(path):
    return TrackMap.load(path)


def test_a_segment_holds_its_start_but_not_its_end(track):
    assert track.section_at(19999) == Section(0, 20000, "A", 1.0, "main theme")
    assert track.section_at(20000).role == "outro"
    assert [track.phrase_at(frame).label for frame in (0, 12000, 47999)] == ["a", "a'", "b"]
    assert [track.section_at(-1), track.section_at(48000), track.phrase_at(48000)] == [None] * 3


def test_there_is_no_bar_in_a_pickup_in_free_time_or_past_the_end(track):
    frames = (3999, 4000, 19999, 20000, 39999, 40000, 48000)
    assert [track.bar_at(frame) for frame in frames] == [None, 0, 1, None, None, 2, None]


@pytest.mark.parametrize(
    ("level", "frame", "expected"),
    [
        ("beat", -1, 0),
        ("beat", 3999, 4000),
        ("beat", 4000, 8000),
        ("bar", 12000, 40000),
        ("bar", 40000, None),
        ("phrase", 0, 12000),
        ("section", 0, 20000),
        ("section", 20000, None),
    ],
)
def test_the_next_boundary_lies_strictly_ahead(track, level, frame, expected):
    assert track.next_boundary(frame, level) == expected


def test_a_misspelt_level_lists_the_right_ones(track):
    with pytest.raises(ValueError, match="beat, bar, phrase, section"):
        track.next_boundary(0, "measure")


def test_seconds_and_frames_convert_at_the_tracks_rate(track):
    assert (track.to_frame(2.5), track.to_seconds(4000)) == (20000, 0.5)


def test_a_map_saved_by_a_windows_editor_loads(path, track):
    assert TrackMap.parse(codecs.BOM_UTF8 + path.read_bytes().replace(b"\n", b"\r\n")) == track


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b'{"format": "dalsegno-map", "version": 2}', "Upgrade"),
        (b'{"format": "dalsegno-map", "version": 1}', "damaged"),
        (b"[]", "not a dalsegno map"),
        (b"OggS\xff", "not a dalsegno map"),
    ],
)
def test_an_unusable_file_is_named(path, content, cause):
    path.write_bytes(content)
    with pytest.raises(MapError, match=rf"a\.segno\.json: .*{cause}"):
        TrackMap.load(path)


def test_the_reader_needs_only_the_standard_library(path):
    code = "import sys, dalsegno_client as c; print(c.TrackMap.load(sys.argv[1]).frames)"
    folder = Path(dalsegno_client.__file__).parents[1]
    assert (
        subprocess.check_output([sys.executable, "-S", "-c", code, path], cwd=folder) == b"48000\n"
    )


def test_the_tempo_and_metre_are_those_of_the_span_that_is_playing(track):
    frames = (-1, 0, 4000, 19999, 20000, 40000, 48000)
    assert [track.bpm_at(frame) for frame in frames] == [None, 120, 120, 120, None, 180, None]
    assert [track.beats_per_bar_at(frame) for frame in frames] == [None, None, 2, 2, None, 3, None]


def test_a_map_without_tempo_or_metre_still_has_bars(map_json):
    del map_json["tempo"], map_json["metre"]
    track = TrackMap.parse(json.dumps(map_json).encode())
    assert (track.bar_at(12000), track.bpm_at(12000), track.beats_per_bar_at(12000)) == (
        1,
        None,
        None,
    )


def test_integers_written_as_floats_load(map_json, track):
    floats = json.loads(json.dumps(map_json), parse_int=float)
    assert TrackMap.parse(json.dumps(floats).encode()) == track
