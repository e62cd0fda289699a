"""Audio as users have it gives the segments of the clean file."""

import io
import os
import struct
import threading

import numpy as np
import pytest
import soundfile
import soxr

import talkspurt
from talkspurt.audio.source import open_source
from tests.material import RATE, assert_same_segments, encode


@pytest.fixture(scope="module")
def clean(speech):
    return talkspurt.detect(speech, sample_rate=RATE)


def wav_bytes(samples, **options):
    file = io.BytesIO()
    soundfile.write(file, samples, RATE, **{"format": "WAV", **options})
    return bytearray(file.getvalue())


@pytest.mark.parametrize(
    ("format", "subtype"),
    [
        *(("WAV", kind) for kind in ("PCM_16", "PCM_24", "PCM_32", "FLOAT", "DOUBLE", "ULAW", "ALAW", "PCM_U8")),
        *[("WAV", "IMA_ADPCM"), ("WAVEX", "PCM_24"), ("RF64", "PCM_16"), ("W64", "PCM_16"), ("CAF", "FLOAT")],
        *[("FLAC", "PCM_24"), ("AIFF", "PCM_16"), ("OGG", "VORBIS"), ("OGG", "OPUS"), ("MP3", None)],
    ],
)
def test_sample_formats(speech, clean, format, subtype):
    found = talkspurt.detect(io.BytesIO(wav_bytes(speech, format=format, subtype=subtype)))
    assert_same_segments(found, clean, within=0.1 if subtype == "PCM_U8" else 0.05)
    assert found.duration == pytest.approx(clean.duration, abs=0.07)


@pytest.mark.parametrize(
    ("name", "codec", "rate", "video"),
    [
        ("a.mp3", "libmp3lame", 44100, False),
        ("a.m4a", "aac", 44100, False),
        ("a.m4a", "alac", 48000, False),
        ("a.aac", "aac", 48000, False),
        ("a.opus", "libopus", 48000, False),
        ("a.mp4", "aac", 48000, True),
        ("a.mkv", "aac", 48000, True),
        ("a.mkv", "flac", 32000, False),
        ("a.webm", "libopus", 48000, True),
    ],
)
def test_containers(speech, clean, tmp_path, name, codec, rate, video):
    path = encode(tmp_path / name, speech, codec=codec, rate=rate, video=video)
    assert_same_segments(talkspurt.detect(path), clean)


@pytest.mark.parametrize("rate", [8000, 44100])
@pytest.mark.parametrize("format", ["OGG", "MP3", "FLAC"])
def test_timestamp_jitter_neither_adds_nor_drops_samples(speech, format, rate):
    file = io.BytesIO()
    soundfile.write(file, soxr.resample(speech, RATE, rate), rate, format=format)
    with open_source(file, None) as source:
        ours = np.hstack(list(source.blocks()))[0]
    file.seek(0)
    theirs = soxr.resample(soundfile.read(file)[0], rate, RATE)
    np.testing.assert_allclose(ours[: 11 * RATE], theirs[: 11 * RATE], atol=1e-3)


@pytest.mark.parametrize("rate", [8000, 11025, 22050, 44100, 48000, 96000, 192000])
def test_rates(speech, clean, rate):
    found = talkspurt.detect(soxr.resample(speech, RATE, rate), sample_rate=rate)
    assert_same_segments(found, clean, within=0.15 if rate < RATE else 0.02)
    assert found.duration == pytest.approx(12, abs=1e-3)


@pytest.mark.parametrize(
    "change",
    [
        lambda x: x * 10 ** (-50 / 20),
        lambda x: x * 32768,
        lambda x: x * 1e-12,
        lambda x: x + 0.3,
        lambda x: np.stack([x, -x]),
        lambda x: np.stack([0 * x, x]),
        lambda x: np.stack([0.2 * np.random.default_rng(0).standard_normal(len(x)), x]),
        lambda x: (x * 32767).astype(np.int16),
        lambda x: (x * 32767).astype(np.int64),
        lambda x: (x * 32767 + 32768).astype(np.uint16),
        lambda x: x.astype(">f8"),
        lambda x: x.tolist(),
    ],
)
def test_arrays(speech, clean, change):
    assert_same_segments(talkspurt.detect(change(speech), sample_rate=RATE), clean, within=0.02)


@pytest.mark.parametrize("kind", [np.uint8, np.int8, np.uint16, np.int16, np.int32])
def test_integers_are_scaled_by_their_type(kind):
    lowest, size = np.iinfo(kind).min, 2 ** np.iinfo(kind).bits
    with open_source(np.array([lowest, lowest + size // 2, lowest + size * 3 // 4], kind), RATE) as source:
        assert next(source.blocks()).tolist() == [[-1, 0, 0.5]]


def test_quiet_16_bit_file(speech, clean):
    assert_same_segments(talkspurt.detect(io.BytesIO(wav_bytes(speech * 10 ** (-50 / 20)))), clean, within=0.15)


@pytest.mark.parametrize("channels", [6, 12])
def test_speech_on_the_last_of_many_channels(speech, clean, channels):
    samples = np.zeros((len(speech), channels))
    samples[:, -1] = speech
    for options in ({}, {"format": "OGG", "subtype": "VORBIS"}):
        assert_same_segments(talkspurt.detect(io.BytesIO(wav_bytes(samples, **options))), clean, within=0.1)


def test_all_streams_and_channels_are_heard_unless_told(speech, clean, tmp_path):
    path = encode(tmp_path / "obs.mkv", 0 * speech[:RATE], np.stack([0 * speech, speech]), codec="flac")
    assert_same_segments(talkspurt.detect(path), clean)
    assert_same_segments(talkspurt.detect(path, stream=2, channel=2), clean)
    assert talkspurt.detect(path, stream=1).segments == []
    assert talkspurt.detect(path, stream=2, channel=1).segments == []
    with pytest.raises(talkspurt.TalkspurtError, match=r"obs\.mkv: has no stream 3; it has 2"):
        talkspurt.detect(path, stream=3)


@pytest.mark.parametrize(
    ("name", "codec", "video"),
    [("a.mkv", "pcm_s16le", True), ("a.mkv", "flac", False), ("a.mp4", "aac", True), ("a.webm", "libopus", False)],
)
def test_a_late_stream_keeps_the_source_times(speech, clean, tmp_path, name, codec, video):
    path = encode(tmp_path / name, [(2.5, speech)], codec=codec, video=video)
    starts = [[each.start for each in found.segments] for found in (talkspurt.detect(path), clean)]
    np.testing.assert_allclose(starts[0], np.add(starts[1], 2.5), atol=0.05)  # a codec can move a word's faint end


def test_a_gap_keeps_the_source_times(speech, clean, tmp_path):
    found = talkspurt.detect(encode(tmp_path / "a.mkv", [(0, speech), (20, speech)], codec="pcm_s16le"))
    assert found.duration == pytest.approx(32, abs=0.01)
    starts = [segment.start for segment in clean.segments]
    np.testing.assert_allclose([each.start for each in found.segments], [*starts, *np.add(starts, 20)], atol=0.05)


@pytest.mark.parametrize("declared", [0, 2, 40_000, 0x7FFFFFFF, 0xFFFFFFFF])
def test_wav_with_a_wrong_size(speech, clean, declared):
    content = wav_bytes(speech)
    struct.pack_into("<I", content, 4, min(declared + 36, 0xFFFFFFFF))
    struct.pack_into("<I", content, content.index(b"data") + 4, declared)
    found = talkspurt.detect(io.BytesIO(content))
    assert found.duration == 12
    assert_same_segments(found, clean)


@pytest.mark.parametrize("declared", [0, 40_000])
def test_rf64_with_a_wrong_size(speech, clean, declared):
    content = wav_bytes(speech, format="RF64")
    struct.pack_into("<QQQ", content, content.index(b"ds64") + 8, declared + 96, declared, declared // 2)
    assert_same_segments(talkspurt.detect(io.BytesIO(content)), clean)


@pytest.mark.parametrize("tail", [b"LIST" + struct.pack("<I", 9000) + b"x" * 9000, b"TAG" + b"x" * 125])
def test_metadata_after_a_wav_is_not_audio(speech, tail):
    assert talkspurt.detect(io.BytesIO(wav_bytes(speech) + tail)).duration == 12


@pytest.mark.parametrize(
    ("format", "tail"),
    [("MP3", b"TAG" + b"x" * 125), ("MP3", bytes(3000)), ("FLAC", b"TAG" + b"x" * 125), ("OGG", b"TAG" + b"x" * 125)],
)
def test_tags_and_padding_at_the_end_are_not_damage(speech, clean, format, tail):
    assert_same_segments(talkspurt.detect(io.BytesIO(wav_bytes(speech, format=format) + tail)), clean)


@pytest.mark.parametrize(
    ("name", "codec", "rates"),
    [
        ("a.mp3", "libmp3lame", (44100, 44100)),
        ("a.mp3", "libmp3lame", (44100, 22050)),
        ("a.opus", "libopus", (48000, 48000)),
    ],
)
def test_files_joined_end_to_end(speech, clean, tmp_path, name, codec, rates):
    joined = b"".join(encode(tmp_path / name, speech, codec=codec, rate=rate).read_bytes() for rate in rates)
    found = talkspurt.detect(io.BytesIO(joined))
    assert found.duration == pytest.approx(24, abs=0.2)
    assert len(found.segments) == 2 * len(clean.segments)


def test_a_layout_that_changes_part_way(speech, tmp_path):
    parts = [np.stack([speech, speech])[:, : 4 * RATE], speech[: 4 * RATE]]
    joined = b"".join(encode(tmp_path / "a.aac", part, codec="aac").read_bytes() for part in parts)
    with open_source(io.BytesIO(joined), None) as source:
        levels = np.hstack(list(source.blocks()))[:, -4 * RATE :].std(axis=1)
    np.testing.assert_allclose(levels, [speech[: 4 * RATE].std()] * 2, rtol=0.05)


@pytest.mark.parametrize("per_second", [0, RATE, 16 * RATE])
def test_a_sloppy_count_of_bytes_a_second(speech, per_second):
    content = wav_bytes(speech)
    struct.pack_into("<I", content, 28, per_second)
    assert talkspurt.detect(io.BytesIO(content)).duration == 12


def test_tags_that_are_not_utf_8(speech, clean):
    content = wav_bytes(speech, subtype="PCM_24")  # 16 bits would not go through FFmpeg
    tags = b"LIST\x12\0\0\0INFOINAM\x06\0\0\0caf\xe9\0\0"
    content[content.index(b"data") : 0] = tags
    assert_same_segments(talkspurt.detect(io.BytesIO(content)), clean)


def test_an_open_file_is_read_from_its_start_and_left_open(speech, clean, tmp_path):
    (tmp_path / "a: b%d.mp3").write_bytes(wav_bytes(speech))  # neither name nor suffix matters
    with (tmp_path / "a: b%d.mp3").open("rb") as file:
        file.read(100)
        assert_same_segments(talkspurt.detect(file), clean)
        assert not file.closed


def test_a_pipe(speech, clean):
    reading, writing = os.pipe()

    def feed():
        with os.fdopen(writing, "wb") as file:
            file.write(wav_bytes(speech))

    threading.Thread(target=feed).start()
    with os.fdopen(reading, "rb") as file:
        assert_same_segments(talkspurt.detect(file), clean)


@pytest.mark.parametrize("samples", [np.zeros(5 * RATE), np.full(5 * RATE, 0.25), np.array([0.1, -0.5, 0.3])])
@pytest.mark.parametrize("rate", [RATE, 192_000])
def test_nothing_to_find(samples, rate, tmp_path):
    soundfile.write(tmp_path / "a.wav", samples, rate)
    for found in (talkspurt.detect(tmp_path / "a.wav"), talkspurt.detect(samples, sample_rate=rate)):
        assert found.segments == []
        assert found.duration == pytest.approx(len(samples) / rate, abs=1e-9)
