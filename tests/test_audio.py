import tracemalloc

import numpy as np
import pytest
import soundfile

from dalsegno.audio import open_audio, stream_samples
from dalsegno.errors import AudioError

ENCODINGS = {
    "pcm16.wav": {},
    "pcm24.WAV": {"subtype": "PCM_24"},
    "float.wav": {"subtype": "FLOAT"},
    "extensible.wav": {"format": "WAVEX"},
    "rf64.wav": {"format": "RF64"},
    "music.aif": {"format": "AIFF"},
    "music.flac": {},
    "music.ogg": {},
    "music.opus": {"format": "OGG", "subtype": "OPUS"},
    "music.Mp3": {},
}


def decode(path):
    with open_audio(path) as stream:
        return np.concatenate(list(stream.blocks))


def joined(samples, sample_rate=8000):
    return np.concatenate(list(stream_samples(samples, sample_rate).blocks))


@pytest.fixture(scope="module", params=ENCODINGS)
def encoded(request, tmp_path_factory, jingle):
    path = tmp_path_factory.mktemp("encoded") / request.param
    soundfile.write(path, jingle[:192_000], 48000, **ENCODINGS[request.param])
    return path


def test_blocks_are_exactly_a_whole_read(encoded):
    samples = decode(encoded)
    assert samples.shape == (192_000, 2)
    assert samples.dtype == np.float32
    assert np.array_equal(samples, soundfile.read(encoded, dtype="float32")[0])


@pytest.mark.parametrize("share", [0.3, 0.66, 0.98])
def test_a_cut_off_file_is_refused(encoded, tmp_path, share):
    content = encoded.read_bytes()
    cut = tmp_path / encoded.name
    cut.write_bytes(content[: int(len(content) * share)])
    with pytest.raises(AudioError, match=f"{encoded.name}: .*cut short"):
        decode(cut)


@pytest.mark.parametrize("name", ["music.flac", "music.ogg", "music.opus", "music.Mp3"])
def test_a_hole_in_compressed_audio_is_refused(name, tmp_path, jingle):
    path = tmp_path / name
    soundfile.write(path, jingle[:192_000], 48000, **ENCODINGS[name])
    content = bytearray(path.read_bytes())
    middle = len(content) // 2
    content[middle : middle + 3000] = bytes(3000)
    path.write_bytes(content)
    with pytest.raises(AudioError, match="damaged"):
        decode(path)


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.wav", b"", "empty"),
        ("a.ogg", b"version https://git-lfs.github.com/spec/v1\n", "not audio"),
        ("a.mp3", b"<html>Not found</html>" * 100, "not audio"),
        ("a.raw", bytes(1000), "not audio"),
    ],
)
def test_what_is_not_audio_is_refused(tmp_path, name, content, cause):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(AudioError, match=f"{name}: .*{cause}"):
        decode(tmp_path / name)


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(AudioError, match=r"gone\.wav: .*No such file"):
        decode(tmp_path / "gone.wav")


@pytest.mark.parametrize(
    ("shape", "sample_rate", "cause"),
    [
        ((0, 2), 44100, "no audio"),
        ((100, 17), 44100, "limit of 16"),
        ((100, 1), 7999, "8 to 384 kHz"),
        ((100, 1), 384_001, "8 to 384 kHz"),
    ],
)
def test_a_file_outside_the_limits_is_refused(tmp_path, shape, sample_rate, cause):
    soundfile.write(tmp_path / "a.wav", np.zeros(shape), sample_rate)
    with pytest.raises(AudioError, match=cause):
        decode(tmp_path / "a.wav")


@pytest.mark.parametrize("sample_rate", [8000, 384_000])
def test_a_file_at_the_limits_is_read(tmp_path, sample_rate):
    soundfile.write(tmp_path / "a.wav", np.zeros((100, 16)), sample_rate)
    assert decode(tmp_path / "a.wav").shape == (100, 16)


def write_long_silence(path, frames):
    """An 8-bit mono WAV file at 8 kHz, which takes no room on most disks."""
    soundfile.write(path, np.zeros(0), 8000, "PCM_U8")
    with path.open("r+b") as file:
        for at, size in ((4, 36 + frames), (40, frames)):
            file.seek(at)
            file.write(size.to_bytes(4, "little"))
        file.truncate(44 + frames)


def test_more_than_three_hours_is_refused_before_decoding(tmp_path):
    write_long_silence(tmp_path / "a.wav", 3 * 3600 * 8000 + 2)
    with pytest.raises(AudioError, match="limit of 3 hours"), open_audio(tmp_path / "a.wav"):
        pass


def test_an_hour_is_decoded_in_a_few_megabytes(tmp_path):
    write_long_silence(tmp_path / "a.wav", 3600 * 8000)
    tracemalloc.start()
    with open_audio(tmp_path / "a.wav") as stream:
        frames = sum(map(len, stream.blocks))
    peak_bytes = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert frames == 28_800_000
    assert peak_bytes < 4e6


@pytest.mark.parametrize("value", [np.nan, np.inf, -np.inf, 1e30])
def test_a_sample_that_is_no_number_is_located(tmp_path, value):
    samples = np.zeros((48000, 2), np.float32)
    samples[40000, 1] = value
    soundfile.write(tmp_path / "a.wav", samples, 8000, "FLOAT")
    with pytest.raises(AudioError, match=r"a\.wav: the sample at 5\.000 s"):
        decode(tmp_path / "a.wav")
    with pytest.raises(AudioError, match=r"at 5\.000 s"):
        joined(samples)


@pytest.mark.parametrize(
    "samples",
    [
        np.array([-1, 0, 0.5]),
        np.array([-32768, 0, 16384], np.int16),
        np.array([-(2**31), 0, 2**30], np.int32),
        np.array([0, 128, 192], np.uint8),
        [[-1.0], [0.0], [0.5]],
    ],
)
def test_arrays_come_to_one_scale(samples):
    result = joined(samples)
    assert result.dtype == np.float32
    assert result.tolist() == [[-1], [0], [0.5]]


@pytest.mark.parametrize(
    ("samples", "sample_rate", "cause"),
    [
        (np.zeros((2, 8000)), 8000, r"samples\.T"),
        (np.zeros((8000, 17)), 8000, "limit of 16"),
        (np.zeros((8, 2, 2)), 8000, r"\(frames, channels\)"),
        (np.zeros(8, complex), 8000, "complex"),
        (np.zeros(8, np.int64), 8000, "int16"),
        (np.zeros((0, 2)), 8000, "empty"),
        (np.zeros(8), 44.1, "whole number"),
        (np.zeros(8), 0, "8 to 384 kHz"),
    ],
)
def test_unusable_arrays_are_explained(samples, sample_rate, cause):
    with pytest.raises(AudioError, match=cause):
        joined(samples, sample_rate)
