from itertools import pairwise

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

import dalsegno
from dalsegno.analysis.pipeline import analyze_blocks
from dalsegno.model import load_model

RATE = 11025


def analyze(samples, rate=RATE):
    return analyze_blocks(
        [samples.reshape(len(samples), -1).astype(np.float32)], rate, load_model()
    )


def sound(kind, duration_s, bpm):
    time_s = np.arange(max(1, int(duration_s * RATE))) / RATE
    noise = np.random.default_rng(bpm).uniform(-1, 1, len(time_s))
    beat, since = np.divmod(time_s * bpm / 60, 1)
    tone = np.sin(2 * np.pi * bpm * 3 * time_s)
    drums = np.where(beat % 2, noise, np.sin(2 * np.pi * 70 * time_s)) * np.exp(-12 * since)
    return {"silence": 0 * noise, "noise": noise / 4, "tone": tone / 4, "drums": drums}[kind]


PARTS = st.tuples(
    st.sampled_from(["drums", "silence", "noise", "tone"]),
    st.sampled_from([12, 7, 4.5, 1, 0.05, 0]),
    st.integers(70, 190),
)


@settings(max_examples=40)
@given(st.lists(PARTS, min_size=1, max_size=4))
@example([("drums", 12, 120), ("noise", 12, 90), ("drums", 12, 150), ("silence", 7, 90)])
@example([("noise", 0, 90)])
def test_any_audio_gives_segments_that_tile_and_levels_that_nest(parts):
    samples = np.concatenate([sound(*part) for part in parts])
    found, duration_s = analyze(samples), len(samples) / RATE
    assert found.frames == len(samples)
    for level in (found.phrases, found.sections):
        assert (level[0].start_s, level[-1].end_s) == (0, duration_s)
        assert all(one.end_s == other.start_s for one, other in pairwise(level))
        assert all(each.start_s < each.end_s and 0 <= each.confidence <= 1 for each in level)
    assert {each.start_s for each in found.sections} <= {each.start_s for each in found.phrases}
    assert set(found.bars_s) <= set(found.beats_s)
    assert np.all(np.diff(found.beats_s) > 0)
    assert np.all((found.beats_s >= 0) & (found.beats_s < duration_s))
    for spans in (found.tempo, found.metre):
        assert all(0 <= span.start_s < span.end_s <= duration_s for span in spans)
        assert all(one.end_s <= other.start_s for one, other in pairwise(spans))
    for curve in (found.phrase_curve, found.section_curve):
        assert len(curve) == len(found.curve_s)
        assert np.all((curve >= 0) & (curve <= 1))


@pytest.mark.parametrize("level", [0, 2**-16], ids=["zeros", "dither"])
def test_silence_is_one_silent_section_with_no_beats(level):
    found = analyze(np.random.default_rng(0).triangular(-2, 0, 2, 5 * 44100) * level, 44100)
    assert [(each.start_s, each.end_s, each.role) for each in found.sections] == [(0, 5, "silence")]
    assert (found.beats_s.size, found.tempo, found.metre) == (0, [], [])


def test_long_silence_at_either_end_is_a_section_of_its_own_with_no_beats(piece, jingle):
    rate = piece.sample_rate
    found = analyze(np.pad(jingle, ((10 * rate, 10 * rate), (0, 0))), rate)
    first, *music, last = found.sections
    assert (first.role, last.role) == ("silence", "silence")
    assert "main theme" in [section.role for section in music]
    assert (first.end_s, last.start_s) == pytest.approx((10, 10 + len(jingle) / rate), abs=0.08)
    assert first.end_s <= found.beats_s[0] < found.beats_s[-1] < last.start_s


def test_the_demo_has_its_true_bars_and_a_little_silence_before_it_only_moves_them(piece):
    rate = piece.sample_rate
    plain = analyze(piece.samples, rate)
    late = analyze(np.pad(piece.samples, ((round(0.3 * rate), 0), (0, 0))), rate)
    bars = len(piece.bars_s)
    assert plain.bars_s[:bars] == pytest.approx(piece.bars_s, abs=0.005)
    assert late.bars_s[:bars] == pytest.approx(piece.bars_s + 0.3, abs=0.005)
    starts_s = [section.start_s + 0.3 for section in plain.sections[1:]]
    assert [section.start_s for section in late.sections] == pytest.approx([0, *starts_s], abs=0.01)


@pytest.mark.parametrize("first_bar", [4, 12, 22])
def test_a_loop_cut_on_its_bar_lines_gets_them_to_the_frame(piece, first_bar):
    bar = 84_000
    found = dalsegno.analyze(piece.samples[first_bar * bar : (first_bar + 4) * bar], 44100)
    assert list(found.beats) == list(range(0, 4 * bar, bar // 4))
    assert list(found.bars) == list(range(0, 4 * bar, bar))
    assert found.metre[-1].end == found.tempo[-1].end == 4 * bar


@pytest.mark.parametrize(("bpm", "metre"), [(73.5, 4), (111, 3), (120, 4), (141, 5), (150, 7)])
def test_a_click_track_has_its_bars_on_the_accents(bpm, metre):
    beats = np.round(np.arange(12 * metre) * 60 / bpm * 44100).astype(int)
    time_s = np.arange(1323) / 44100
    samples = np.zeros(beats[-1] + beats[1], np.float32)
    for count, frame in enumerate(beats):
        hz, gain = (1500, 0.9) if count % metre == 0 else (1000, 0.5)
        samples[frame : frame + 1323] = (
            gain * np.sin(2 * np.pi * hz * time_s) / np.exp(150 * time_s)
        )
    assert dalsegno.analyze(samples, 44100).bars == pytest.approx(beats[::metre], abs=180)
