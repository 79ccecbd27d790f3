import numpy as np
import pytest
import soundfile

from dalsegno.audio import open_audio
from dalsegno.errors import AudioError

ID3V1_TAG = b"TAG" + bytes(125)
# 1024 bytes of tag: its size is written seven bits to the byte.
ID3V2_TAG = b"ID3\x04\0\0" + bytes([0, 0, 8, 0]) + bytes(1024)
# Cover art that happens to read as 20 packets of 417 bytes.
ART = (b"\xff\xfb\x90" + bytes(414)) * 20
APE_EDGE = b"APETAGEX\xd0\x07\0\0" + (len(ART) + 32).to_bytes(4, "little") + bytes(16)
APE_TAG = APE_EDGE + ART + APE_EDGE


def count_frames(path, content):
    path.write_bytes(content)
    with open_audio(path) as stream:
        return sum(map(len, stream.blocks))


def encode(path, samples, sample_rate=48000, **options):
    soundfile.write(path, samples, sample_rate, **options)
    return path.read_bytes()


def without_gapless_header(mp3):
    """Drops the first packet, which holds the header, and returns how many packets it counted."""
    tag = max(mp3[:44].find(b"Xing"), mp3[:44].find(b"Info"))
    packets = int.from_bytes(mp3[tag + 8 : tag + 12], "big")
    return mp3[mp3.index(mp3[:2], tag + 156) :], packets


def flagged_as_last(page):
    return with_checksum(page[:5] + bytes([page[5] | 0x04]) + page[6:])


def with_checksum(page):
    """The changed Ogg page, with its checksum made right again."""
    page = bytearray(page)
    page[22:26] = bytes(4)
    crc = 0
    for byte in page:
        crc ^= byte << 24
        for _ in range(8):
            crc = crc << 1 ^ (0x1_04C1_1DB7 if crc >> 31 else 0)
    page[22:26] = crc.to_bytes(4, "little")
    return bytes(page)


@pytest.mark.parametrize(("sample_rate", "packet_frames"), [(44100, 1152), (22050, 576)])
def test_an_mp3_without_a_gapless_header_is_read_whole_but_not_when_cut(
    tmp_path, jingle, sample_rate, packet_frames
):
    path = tmp_path / "a.mp3"
    options = {"bitrate_mode": "CONSTANT", "compression_level": 0.6}
    mp3, packets = without_gapless_header(encode(path, jingle[:90_000], sample_rate, **options))
    assert count_frames(path, ID3V2_TAG + mp3 + ID3V1_TAG) == packets * packet_frames
    with pytest.raises(AudioError, match="cut short"):
        count_frames(path, ID3V2_TAG + mp3[:-5001])


def test_an_mp3_of_which_the_decoder_would_give_only_a_part_is_refused(tmp_path):
    # A dense opening makes the decoder guess too short a length.
    samples = np.zeros(200_000)
    samples[:5000] = np.random.default_rng(0).uniform(-0.5, 0.5, 5000)
    mp3, _ = without_gapless_header(encode(tmp_path / "a.mp3", samples))
    with pytest.raises(AudioError, match="does not state its length"):
        count_frames(tmp_path / "a.mp3", mp3)


def test_tags_around_an_mp3_do_not_change_its_length(tmp_path, jingle):
    mp3 = encode(tmp_path / "a.mp3", jingle[:50_000])
    assert count_frames(tmp_path / "a.mp3", ID3V2_TAG + mp3 + ID3V1_TAG) == 50_000
    assert count_frames(tmp_path / "a.mp3", mp3 + APE_TAG + ID3V1_TAG) == 50_000


@pytest.mark.parametrize(
    "between", [b"", ID3V2_TAG, APE_TAG + ID3V1_TAG + ID3V2_TAG], ids=["bare", "ID3", "all tags"]
)
def test_joined_mp3s_are_refused(tmp_path, jingle, between):
    mp3 = encode(tmp_path / "a.mp3", jingle[:50_000])
    with pytest.raises(AudioError, match="several MP3s joined"):
        count_frames(tmp_path / "a.mp3", mp3 + between + mp3)


def test_an_ogg_cut_between_pages_is_refused(tmp_path, jingle):
    ogg = encode(tmp_path / "a.ogg", jingle[:100_000])
    with pytest.raises(AudioError, match="cut short"):
        count_frames(tmp_path / "a.ogg", ogg[: ogg.rindex(b"OggS")])


@pytest.mark.parametrize("further_pages", [1, 2])
def test_an_ogg_that_goes_on_after_its_last_page_is_read_up_to_that_page(
    tmp_path, jingle, further_pages
):
    ogg = encode(tmp_path / "a.ogg", jingle[:200_000])
    pages = [b"OggS" + rest for rest in ogg.split(b"OggS")[1:]]
    assert flagged_as_last(pages[-1]) == pages[-1]
    end = len(pages) - 1 - further_pages
    pages[end:] = map(flagged_as_last, pages[end:])
    frames_by_then = int.from_bytes(pages[end][6:14], "little")
    assert 0 < frames_by_then < 200_000
    assert count_frames(tmp_path / "a.ogg", b"".join(pages)) == frames_by_then


def test_a_tag_after_an_ogg_is_harmless(tmp_path, jingle):
    ogg = encode(tmp_path / "a.ogg", jingle[:100_000])
    assert count_frames(tmp_path / "a.ogg", ogg + ID3V1_TAG) == 100_000


def test_chained_ogg_streams_are_refused(tmp_path, jingle):
    first, second = (encode(tmp_path / "a.ogg", jingle[:50_000]) for _ in range(2))
    with pytest.raises(AudioError, match="several Ogg streams"):
        count_frames(tmp_path / "a.ogg", first + second)


def test_a_wav_written_to_a_pipe_is_read(tmp_path, jingle):
    wav = bytearray(encode(tmp_path / "a.wav", jingle[:50_000]))
    wav[4:8] = wav[40:44] = b"\xff" * 4
    assert count_frames(tmp_path / "a.wav", wav) == 50_000


def test_a_cut_wav_is_noticed_behind_a_chunk_of_odd_size(tmp_path, jingle):
    wav = encode(tmp_path / "a.wav", jingle[:50_000])
    wav = wav[:36] + b"JUNK\3\0\0\0abc\0" + wav[36:]
    assert count_frames(tmp_path / "a.wav", wav) == 50_000
    with pytest.raises(AudioError, match="cut short"):
        count_frames(tmp_path / "a.wav", wav[:-4])


def test_a_format_whose_length_we_cannot_check_is_refused(tmp_path, jingle):
    with pytest.raises(AudioError, match="does not read AU files"):
        count_frames(tmp_path / "a.au", encode(tmp_path / "a.au", jingle[:1000]))


@pytest.mark.parametrize("page", [2, 4], ids=["at opening", "midway"])
def test_opus_with_forbidden_timestamps_is_called_malformed(tmp_path, jingle, page):
    opus = encode(tmp_path / "a.opus", jingle, format="OGG", subtype="OPUS")
    pages = [b"OggS" + rest for rest in opus.split(b"OggS")[1:]]
    early = int.from_bytes(pages[page][6:14], "little") - 500
    pages[page] = with_checksum(pages[page][:6] + early.to_bytes(8, "little") + pages[page][14:])
    with pytest.raises(AudioError, match=r"is malformed.*ffmpeg -i INPUT out\.wav"):
        count_frames(tmp_path / "a.opus", b"".join(pages))


def test_flac_inside_ogg_is_named(tmp_path):
    page = b"OggS\0\2" + bytes(20) + b"\1\x33\x7fFLAC\1\0\0\1fLaC" + bytes(38)
    with pytest.raises(AudioError, match=r"FLAC inside an Ogg file.*ffmpeg -i INPUT out\.wav"):
        count_frames(tmp_path / "a.oga", with_checksum(page))
