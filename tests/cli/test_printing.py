import json
from pathlib import Path

import pytest

from dalsegno.batch import Failed, Mapped
from dalsegno.cli.printing import as_json, as_text
from dalsegno.maps.file import decode_map
from dalsegno.tracks import Track


def mapped(map_json):
    track = Track(Path("森.ogg"), Path("森.ogg.segno.json"), "森.ogg")
    return Mapped(track, "analyzed", decode_map(json.dumps(map_json).encode(), "a"))


def test_one_track_gets_a_table_of_sections(map_json):
    assert as_text([mapped(map_json)]).splitlines() == [
        "森.ogg: 0:06, 120 bpm, 2 beats to the bar, 3 bars",
        "Form: A B",
        "",
        "section   start  start confidence  length  bars  role        phrases",
        "A        0:00.0                    0:02.5   1-2  main theme  a a'",
        "B        0:02.5               75%  0:03.5   3-3  outro       b",
        "",
        "Map: 森.ogg.segno.json",
    ]


def test_a_soundtrack_gets_a_line_for_each_track(map_json):
    map_json["audio"]["sample_rate"] = 2000
    assert as_text([mapped(map_json), Failed(Path("b.wav"), "bad")]).splitlines() == [
        "track   length   bpm  beats/bar  form",
        "森.ogg    0:24  120+          2  A B",
        "",
        "1 analysed, 0 up to date, 1 failed",
    ]


@pytest.mark.parametrize(("sample_rate", "length"), [(801, "1:00"), (384, "2:05")])
def test_a_track_without_a_beat_says_so(map_json, sample_rate, length):
    map_json |= {"tempo": [], "metre": [], "bars": [], "beats": []}
    map_json["audio"]["sample_rate"] = sample_rate
    assert as_text([mapped(map_json)]).startswith(f"森.ogg: {length}, no steady beat\n")


@pytest.mark.parametrize(
    ("sample_rate", "more_bars", "facts"),
    [
        (2000, [42667], "120 (also 180) bpm, 2 (also 3) beats"),
        (2000, [], "120 (also 180) bpm, 2 beats"),
        (2001, [42667], "120 bpm, 2 beats"),
    ],
    ids=["four seconds", "a single bar", "under four seconds"],
)
def test_only_json_lists_what_lasts_a_moment(map_json, sample_rate, more_bars, facts):
    map_json["audio"]["sample_rate"] = sample_rate
    map_json["bars"] += more_bars
    assert f"0:24, {facts} to the bar" in as_text([mapped(map_json)])
    [record] = json.loads(as_json([mapped(map_json)]))
    assert (record["bpm"], record["beats_per_bar"]) == ([120, 180], [2, 3])
