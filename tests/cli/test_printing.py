import json
from pathlib import Path

import pytest

from dalsegno.batch import Failed, Mapped
from dalsegno.cli.printing import as_text
from dalsegno.maps.file import decode_map
from dalsegno.tracks import Track


def mapped(map_json):
    track = Track(Path("森.ogg"), Path("森.ogg.segno.json"), "森.ogg")
    return Mapped(track, "analyzed", decode_map(json.dumps(map_json).encode(), "a"))


def test_one_track_gets_a_table_of_sections(map_json):
    assert as_text([mapped(map_json)]).splitlines() == [
        "森.ogg: 0:06, 120 (also 180) bpm, 2 (also 3) beats to the bar, 3 bars",
        "Form: A B",
        "",
        "section   start  length  bars  role        confidence  phrases",
        "A        0:00.0  0:02.5   1-2  main theme        100%  a a'",
        "B        0:02.5  0:03.5   3-3  outro              75%  b",
        "",
        "Map: 森.ogg.segno.json",
    ]


def test_a_soundtrack_gets_a_line_for_each_track(map_json):
    assert as_text([mapped(map_json), Failed(Path("b.wav"), "bad")]).splitlines() == [
        "track   length   bpm  beats/bar  form",
        "森.ogg    0:06  120+         2+  A B",
        "",
        "1 analysed, 0 up to date, 1 failed",
    ]


@pytest.mark.parametrize(("sample_rate", "length"), [(801, "1:00"), (384, "2:05")])
def test_a_track_without_a_beat_says_so(map_json, sample_rate, length):
    map_json |= {"tempo": [], "metre": [], "bars": [], "beats": []}
    map_json["audio"]["sample_rate"] = sample_rate
    assert as_text([mapped(map_json)]).startswith(f"森.ogg: {length}, no steady beat\n")
