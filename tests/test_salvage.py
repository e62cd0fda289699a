"""A damaged file is refused with advice. Salvaged, what is left of it keeps its times, and the rest is listed."""

import io
import math
from functools import cache

import numpy as np
import pytest

from talkspurt import TalkspurtError
from talkspurt.audio.source import open_source
from tests import material
from tests.files import from_ffmpeg, from_libsndfile, heard, lateness
from tests.material import RATE

ADVICE = "the file is damaged: .*; --salvage reads what is there$"
KINDS = {
    "wav": lambda x: from_libsndfile(x),
    "big-endian wav": lambda x: from_libsndfile(x, endian="BIG"),
    "rf64": lambda x: from_libsndfile(x, "RF64", "PCM_24"),
    "w64": lambda x: from_libsndfile(x, "W64", "FLOAT"),
    "aiff": lambda x: from_libsndfile(x, "AIFF", "PCM_24"),
    "caf": lambda x: from_libsndfile(x, "CAF"),
    "au": lambda x: from_libsndfile(x, "AU"),
    "flac": lambda x: from_libsndfile(x, "FLAC"),
    "unfinished flac": lambda x: (content := from_libsndfile(x, "FLAC"))[:22] + bytes(20) + content[42:],
    "vorbis": lambda x: from_libsndfile(x, "OGG"),
    "opus": lambda x: from_ffmpeg(x, "ogg", "libopus"),
    "variable mp3": lambda x: from_libsndfile(x, "MP3"),
    "mp3": lambda x: from_ffmpeg(x, "mp3", "libmp3lame"),
    "unfinished mp3": lambda x: from_ffmpeg(x, "mp3", "libmp3lame", piped=True),
    "aac": lambda x: from_ffmpeg(x, "adts", "aac", rate=48000),
    "mkv": lambda x: from_ffmpeg(x, "matroska", "libopus", cluster_time_limit="1000"),
    "unfinished mkv": lambda x: from_ffmpeg(x, "matroska", "aac", video="mpeg4", piped=True, cluster_time_limit="1000"),
    "ts": lambda x: from_ffmpeg(x, "mpegts", "mp2", rate=48000),
    "avi": lambda x: from_ffmpeg(x, "avi", "pcm_s16le"),
    "mp4": lambda x: from_ffmpeg(x, "mp4", "aac"),
    "fragmented mp4": lambda x: from_ffmpeg(x, "mp4", "aac", movflags="delay_moov", frag_duration="1000000"),
}


@cache
def whole(kind):
    """A sound file's content, and what is read from it."""
    content = KINDS[kind](material.with_noise(material.voice("lj")[0][: 12 * RATE], 35))
    return content, heard(content)[0]


def salvaged(content):
    with pytest.raises(TalkspurtError, match=ADVICE):
        heard(content)
    return heard(content, salvage=True)


@pytest.mark.parametrize("kind", KINDS)
def test_salvage_changes_nothing_in_a_sound_file(kind, caplog):
    found, missing = heard(whole(kind)[0], salvage=True)
    np.testing.assert_array_equal(found, whole(kind)[1])
    assert (missing, caplog.text) == ([], "")


@pytest.mark.parametrize(
    ("kind", "end"),
    [
        *((kind, 12) for kind in ("wav", "big-endian wav", "rf64", "w64", "aiff", "caf", "au", "flac", "mp3", "mkv")),
        *((kind, math.inf) for kind in ("unfinished flac", "vorbis", "opus", "unfinished mkv", "ts", "aac", "avi")),
        ("fragmented mp4", math.inf),
    ],
)
def test_a_file_that_is_cut_short(kind, end):
    content, sound = whole(kind)
    found, missing = salvaged(content[: int(0.62 * len(content)) | 1])
    assert 5.5 < len(found) / RATE < 8
    assert missing == [(pytest.approx(len(found) / RATE, abs=1e-3), pytest.approx(end, abs=0.05))]
    np.testing.assert_allclose(found[: -RATE // 10], sound[: len(found) - RATE // 10], atol=1e-6)


@pytest.mark.parametrize(
    ("kind", "within"),  # seconds
    [
        *((kind, 0) for kind in ("flac", "unfinished flac", "opus", "mp3", "unfinished mp3", "variable mp3")),
        *[("ts", 0), ("mp4", 0), ("fragmented mp4", 0), ("mkv", 0.002), ("unfinished mkv", 0.002)],
        *[("vorbis", 0.02), ("aac", 0.1)],
    ],
)
@pytest.mark.parametrize("place", [0.3, 0.55])
@pytest.mark.parametrize("junk", [bytes(3000), np.random.default_rng(1).bytes(3000)], ids=["zeros", "noise"])
def test_a_file_that_is_damaged_inside(kind, within, place, junk):
    content, sound = whole(kind)
    at = int(place * len(content))
    found, missing = salvaged(content[:at] + junk + content[at + len(junk) :])
    start, end = missing[0][0], missing[-1][1]
    assert start - 1.5 < 12 * place < end + 1.5 and 0.05 < end - start < 2.1
    assert all(np.abs(found[round((a + 0.01) * RATE) : round((b - 0.01) * RATE)]).max() < 0.02 for a, b in missing)
    np.testing.assert_allclose(found[: round((start - 0.15) * RATE)], sound[: round((start - 0.15) * RATE)], atol=1e-6)
    assert lateness(found, sound, end + 0.2, end + 1.2) == pytest.approx(0, abs=within + 1e-4)
    assert lateness(found, sound, 10.5, 11.5) == pytest.approx(0, abs=within + 1e-4)


@pytest.mark.parametrize(("kind", "place"), [("flac", 0.002), ("opus", 0.03), ("vorbis", 0.85)])
def test_damage_at_the_very_start_or_end(kind, place):
    content, sound = whole(kind)
    at = int(place * len(content))
    found, missing = salvaged(content[:at] + bytes(1000) + content[at + 1000 :])
    assert missing[0][0] == 0 if place < 0.5 else missing[0][0] > 8
    assert lateness(found, sound, 11, 11.8) == pytest.approx(0, abs=0.02)


@pytest.mark.parametrize(("kind", "mark"), [("opus", b"OggS"), ("ts", b"G\x41\0"), ("flac", b"\xff\xf8\xc5\x08")])
def test_whole_pieces_that_are_gone(kind, mark):
    content, sound = whole(kind)
    at = content.index(mark, len(content) // 2)
    found, ((_, end),) = salvaged(content[:at] + content[content.index(mark, at + 1) :])
    assert lateness(found, sound, end + 0.1, end + 0.9) == pytest.approx(0, abs=1e-4)


def test_a_fragment_whose_index_is_lost():
    content, sound = whole("fragmented mp4")
    at = content.index(b"moof", len(content) // 2) - 4
    found, ((start, end),) = salvaged(content[:at] + bytes(40) + content[at + 40 :])
    assert end - start == pytest.approx(1, abs=0.1)
    assert lateness(found, sound, 10.5, 11.5) == 0


def test_a_stray_timestamp():
    content, sound = bytearray(whole("ts")[0]), whole("ts")[1]
    content[content.index(b"\0\0\1\xc0", len(content) // 2) + 10] ^= 0x10
    found, missing = salvaged(content)
    np.testing.assert_array_equal(found, sound)
    assert missing == []


def test_a_clock_that_leaps_for_good(speech, tmp_path):
    path = material.encode(tmp_path / "a.mkv", [(0, speech), (40_000, speech)], codec="pcm_s16le")
    found, missing = salvaged(path)
    assert (len(found), missing) == (12 * RATE, [(12, 40_012)])


@pytest.mark.parametrize("endian", ["LITTLE", "BIG"])
def test_samples_that_are_no_numbers(speech, endian):
    spoiled, expected = speech.copy(), speech.copy()
    spoiled[[5 * RATE, 5 * RATE + 799]], expected[5 * RATE : 5 * RATE + 800] = (np.nan, np.inf), 0
    content = from_libsndfile(spoiled, subtype="FLOAT", endian=endian)
    with pytest.raises(TalkspurtError, match="--salvage"):
        heard(content)
    found, missing = heard(content, salvage=True)
    np.testing.assert_array_equal(found, expected)
    assert missing == [(5, 5.05)]


@pytest.mark.parametrize("salvage", [False, True])
def test_what_cannot_be_salvaged(speech, salvage):
    for content, cause in [
        (whole("mp4")[0][:50_000], "lacks its index.*not even --salvage"),
        (whole("mp4")[0][:-100], "lacks its index.*not even --salvage"),
        (from_ffmpeg(speech, "caf", "alac")[:50_000], "lacks what even --salvage needs"),
        (whole("wav")[0][:44], "is empty$"),
    ]:
        with pytest.raises(TalkspurtError, match=cause):
            heard(content, salvage=salvage)


def test_the_list_is_the_same_each_time_and_is_logged_once(caplog):
    content = whole("unfinished flac")[0]
    damaged = content[:40_000] + bytes(3000) + content[43_000:-20_000]
    with open_source(io.BytesIO(damaged), None, salvage=True, unnamed="take 3") as source:
        lists = [(sum(block.size for block in source.blocks()), source.missing) for _ in range(2)]
    (start, end), (cut, _) = source.missing
    assert lists[0] == lists[1]
    assert caplog.messages == [
        f"take 3: salvaged; the sound is missing from {start:.2f} to {end:.2f} s, from {cut:.2f} s on"
    ]


def test_the_losses_of_several_streams_are_one_list(speech, tmp_path):
    content = material.encode(tmp_path / "a.mkv", speech, -speech, codec="flac").read_bytes()
    found, ((start, end),) = salvaged(content[: len(content) // 2])
    assert (start, end) == (pytest.approx(len(found) / RATE, abs=0.3), pytest.approx(12, abs=0.01))
