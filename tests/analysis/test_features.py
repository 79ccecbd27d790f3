import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dalsegno.analysis.features import (
    ATTACKS_PER_S,
    LOWEST_PITCH,
    MEL_BANDS,
    STEPS_PER_S,
    band_centres_hz,
    extract,
)

RATE = 44100


@pytest.fixture(scope="module")
def music(jingle):
    return jingle[:150_000]


@pytest.mark.parametrize("gain_db", [-40, 12])
def test_gain_changes_nothing(music, gain_db):
    plain, scaled = extract([music], RATE), extract([music * 10 ** (gain_db / 20)], RATE)
    np.testing.assert_allclose(scaled.bands, plain.bands, atol=1e-3)
    np.testing.assert_allclose(scaled.level, plain.level, atol=1e-3)


@settings(max_examples=15)
@given(cuts=st.sets(st.integers(1, 149_999), min_size=1, max_size=12))
def test_how_the_audio_is_cut_into_blocks_changes_nothing(music, cuts):
    whole, cut = extract([music], RATE), extract(np.split(music, sorted(cuts)), RATE)
    assert (cut.frames, cut.duration_s) == (150_000, 150_000 / RATE)
    np.testing.assert_allclose(cut.bands, whole.bands, atol=1e-4)
    np.testing.assert_allclose(cut.attacks, whole.attacks, atol=1e-6)


@pytest.mark.parametrize("rate", [8000, 22050, 48000])
@pytest.mark.parametrize(("pitch", "hz"), [(57, 220), (69, 440), (96, 2093)])
def test_a_tone_is_loudest_in_its_own_band_at_any_rate(rate, pitch, hz):
    tone = np.sin(2 * np.pi * hz * np.arange(rate) / rate).astype(np.float32)
    bands = extract([tone[:, None]], rate).bands[20]
    assert LOWEST_PITCH + bands[MEL_BANDS:].argmax() == pitch
    assert bands[:MEL_BANDS].argmax() == np.abs(band_centres_hz()[:MEL_BANDS] - hz).argmin()


@pytest.mark.parametrize("rate", [22050, 44100, 96000])
def test_a_click_shows_at_its_own_time(rate):
    samples = np.zeros((3 * rate, 1), np.float32)
    samples[2 * rate] = 1
    features = extract([samples], rate)
    assert features.level.argmax() == round(2 * STEPS_PER_S)
    assert features.attacks.argmax() / ATTACKS_PER_S == pytest.approx(2, abs=0.004)


@pytest.mark.parametrize("gains", [(1, 1), (1, -1), (-0.5, 1), (0, 1), (1, -1, 0, 0, 1, -1)])
def test_an_inverted_or_empty_channel_does_not_cancel_the_others(music, gains):
    mono = music[:, :1]
    mixed = extract(np.array_split(mono * np.float32(gains), 3), RATE)
    np.testing.assert_allclose(mixed.bands, extract([mono], RATE).bands, atol=1e-3)
