from itertools import pairwise

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from dalsegno.analysis.result import Analysis, MetreSpan, Phrase, Section, TempoSpan
from dalsegno.maps import types
from dalsegno.maps.convert import to_map
from dalsegno.maps.file import decode_map, encode_map


def convert(frames, sample_rate, beats_s, phrase_starts_s, section_starts_s):
    end_s = frames / sample_rate
    phrase_spans = list(pairwise([0.0, *phrase_starts_s, end_s]))
    section_spans = pairwise([0.0, *section_starts_s, end_s])
    beats_s = np.array(beats_s)
    chances = np.full(len(beats_s), 0.12345, np.float32)
    analysis = Analysis(
        frames=frames,
        beats_s=beats_s,
        bars_s=beats_s[::2],
        tempo=[TempoSpan(*span, np.float64(120.00004), np.True_) for span in phrase_spans],
        metre=[MetreSpan(-0.01, end_s + 0.01, np.int64(2))],
        phrases=[Phrase(*span, f"p{i}", np.float32(0.9)) for i, span in enumerate(phrase_spans)],
        sections=[Section(*span, "A", 1.0, "intro") for span in section_spans],
        curve_s=beats_s,
        phrase_curve=chances,
        section_curve=1 - chances,
    )
    return to_map(analysis, types.Audio("a", "", sample_rate, 1, frames), types.MadeWith("1", "m"))


def test_seconds_become_the_nearest_frames():
    segment_map = convert(88200, 44100, [-0.5, 0.0, 0.50001, 1.00002, 2.0], [1.00002], [])
    assert segment_map.beats == segment_map.curves.frames == [0, 22050, 44101]
    assert segment_map.bars == [22050]
    assert segment_map.phrases == [
        types.Phrase(0, 44101, "p0", 0.9),
        types.Phrase(44101, 88200, "p1", 0.9),
    ]
    assert segment_map.sections == [types.Section(0, 88200, "A", "intro", 1.0)]
    assert segment_map.tempo[0] == types.Tempo(0, 44101, 120.0, True)
    assert segment_map.metre == [types.Metre(0, 88200, 2)]
    assert segment_map.curves.section == [0.877] * 3


def test_a_phrase_shorter_than_a_frame_disappears():
    phrases = convert(16000, 8000, [], [1.0, 1.00001], [1.0]).phrases
    assert [(it.start, it.end, it.label) for it in phrases] == [
        (0, 8000, "p0"),
        (8000, 16000, "p2"),
    ]


@given(
    st.integers(1, 50) | st.integers(1, 3 * 3600 * 384_000),
    st.sampled_from([8000, 44100, 384_000]),
    st.lists(st.floats(0, 1), max_size=12),
)
def test_any_analysis_gives_a_valid_map_within_half_a_frame(frames, sample_rate, shares):
    times_s = [share * frames / sample_rate for share in sorted(shares)]
    segment_map = convert(frames, sample_rate, times_s, times_s, times_s[::3])
    assert decode_map(encode_map(segment_map), "a") == segment_map
    edges = np.array([0, *(phrase.end for phrase in segment_map.phrases)])
    assert all(np.abs(edges - share * frames).min() <= 0.501 for share in shares)
