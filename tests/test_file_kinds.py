"""Files as recorders, phones, browsers and pipes leave them give the samples that went in, at their times."""

import io
import itertools
import os
import struct
import sys
from pathlib import Path

import av
import numpy as np
import pytest
import soundfile
import soxr

import talkspurt
from talkspurt import TalkspurtError
from talkspurt.audio.decoding.content import Content
from talkspurt.audio.source import open_source
from talkspurt.support.files import AUDIO_SUFFIXES, visible_files
from tests.files import from_ffmpeg, from_libsndfile, heard, lateness
from tests.material import AUDIO, RATE

AMR = (AUDIO / "lj.amr").read_bytes()
ID3 = b"ID3\3\0\0\0\0\1\0" + bytes(128)


@pytest.fixture(scope="module")
def short(speech):
    """Four seconds, which 16 bits hold exactly."""
    return np.round(speech[: 4 * RATE] * 32768) / 32768


@pytest.mark.parametrize(
    ("format", "subtype", "endian", "depth"),
    [
        *[("WAV", "PCM_16", "BIG", "s16"), ("WAV", "PCM_24", "BIG", "s24"), ("WAV", "PCM_32", "BIG", "s32")],
        *[("WAV", "FLOAT", "BIG", "f32"), ("WAV", "DOUBLE", "BIG", "f64"), ("AIFF", "PCM_24", "LITTLE", "s24")],
        *[("AIFF", "FLOAT", None, "f32"), ("AU", "PCM_16", "LITTLE", "s16"), ("CAF", "PCM_24", "LITTLE", "s24")],
        *[("NIST", "PCM_16", "BIG", "s16"), ("HTK", "PCM_16", None, "s16"), ("WAVEX", "PCM_16", None, "s16")],
    ],
)
def test_either_byte_order(short, format, subtype, endian, depth):
    both = np.stack([short, -short[::-1]])[: 1 if format == "HTK" else 2]
    stored = both if depth[0] == "f" else (both * 32768).astype(np.int16)
    with open_source(io.BytesIO(from_libsndfile(stored.T, format, subtype, endian)), None) as source:
        np.testing.assert_array_equal(np.hstack(list(source.blocks())), both)
        assert source.recorded[0].depth == depth


@pytest.mark.parametrize(
    ("format", "subtype", "endian"),
    [
        *[("WAV", "ULAW", "BIG"), ("WAV", "MS_ADPCM", "BIG"), ("WAV", "G721_32", None), ("WAV", "NMS_ADPCM_32", None)],
        *[("AU", "G723_40", None), ("AIFF", "GSM610", None), ("W64", "GSM610", None)],
    ],
)
def test_telephone_codecs(short, format, subtype, endian):
    found = heard(from_libsndfile(short, format, subtype, endian))[0]
    assert np.corrcoef(found[: len(short)], short)[0, 1] > 0.95


@pytest.mark.parametrize("counted", [False, True], ids=["as libsndfile", "as SoX, which counts the pad byte"])
def test_gsm_with_an_odd_number_of_blocks(short, counted):
    content = bytearray(from_libsndfile(short[: 199 * 320], subtype="GSM610"))
    struct.pack_into("<I", content, content.index(b"data") + 4, 199 * 65 + counted)
    found = heard(content)[0]
    assert len(found) == 199 * 320
    assert lateness(found, short, 2.5, 3.5) == 0


def in_3gp(amr):
    with av.open(io.BytesIO(amr)) as source, av.open(file := io.BytesIO(), "w", "3gp") as output:
        stream = output.add_stream_from_template(source.streams[0], opaque=True)
        for packet in source.demux():
            if packet.size:
                packet.stream = stream
                output.mux(packet)
    return file.getvalue()


@pytest.mark.parametrize("container", ["amr", "3gp"])
def test_amr_with_silence_frames(speech, container):
    assert b"\x7c" * 5 in AMR
    found = heard(AMR if container == "amr" else in_3gp(AMR))[0]
    assert len(found) == 6 * RATE
    for start in (0.8, 2.2, 4.2):
        assert lateness(found, speech, start, start + 0.5) == pytest.approx(0.005, abs=0.001)  # the codec's delay


def test_wideband_amr_with_silence_and_lost_frames():
    sound, pause, nothing, lost, spoiled = b"\x14" + b"\x55" * 32, b"\x4c" + bytes(5), b"\x7c", b"\x74", b"\x10" * 33
    found = heard(b"#!AMR-WB\n" + sound * 10 + pause + nothing * 7 + lost + spoiled + sound * 10)[0]
    assert found.reshape(30, 320).any(axis=1).tolist() == [True] * 10 + [False] * 10 + [True] * 10


@pytest.mark.parametrize(
    "tags", [ID3, ID3 * 2, ID3 + bytes(77), b"ID3\4\0\x10\0\0\0\4" + bytes(4) + b"3DI\4\0\x10\0\0\0\4"], ids=len
)
@pytest.mark.parametrize("kind", [("WAV",), ("WAV", "FLOAT"), ("WAV", None, "BIG"), ("AIFF",), ("FLAC",)], ids=str)
def test_behind_an_id3_tag(short, kind, tags):
    content = from_libsndfile(short, *kind)
    np.testing.assert_array_equal(heard(tags + content)[0], heard(content)[0])


@pytest.mark.parametrize(
    ("format", "codec", "options"),
    [
        *[("wav", "pcm_s16le", {}), ("wav", "pcm_s24le", {"rf64": "always"}), ("w64", "pcm_s24le", {})],
        *[("aiff", "pcm_s16be", {}), ("aiff", "pcm_f32be", {}), ("caf", "pcm_s16le", {}), ("au", "pcm_s16be", {})],
        ("flac", "flac", {}),
    ],
)
def test_what_ffmpeg_wrote_to_a_pipe(short, format, codec, options):
    np.testing.assert_array_equal(heard(from_ffmpeg(short, format, codec, piped=True, **options))[0], short)


@pytest.mark.parametrize("size", [0x7F00_0008, 8, 20_008], ids=["SoX in a pipe", "never updated", "updated once"])
def test_aiff_with_a_wrong_size(short, size):
    content = bytearray(from_ffmpeg(short, "aiff", "pcm_s16be"))
    struct.pack_into(">I", content, 4, size + 38)
    struct.pack_into(">I", content, content.index(b"COMM") + 10, (size - 8) // 2)
    struct.pack_into(">I", content, content.index(b"SSND") + 4, size)
    with open_source(io.BytesIO(content + b"\1"), None) as source:  # and half a sample
        assert source.duration == 4
        np.testing.assert_array_equal(np.hstack(list(source.blocks()))[0], short)


@pytest.mark.parametrize("format", ["CAF", "W64", "AU", "AIFF", "WAV"])
@pytest.mark.parametrize("endian", ["FILE", "BIG"])
def test_a_writer_that_never_closed_its_file(short, format, endian):
    endian = "FILE" if format == "W64" else endian
    with soundfile.SoundFile(file := io.BytesIO(), "w", RATE, 1, "PCM_24", endian, format) as sound:
        sound.write((short * 32768).astype(np.int16))
        crashed = file.getvalue()
    np.testing.assert_array_equal(heard(crashed)[0], short)


@pytest.mark.parametrize("format", ["CAF", "W64"])
def test_what_libsndfile_wrote_to_a_pipe(short, format):
    """It cannot go back, so each header that it writes comes after the last thing written."""
    whole, empty = from_libsndfile((short * 32768).astype(np.int16), format), from_libsndfile(short[:0], format)
    np.testing.assert_array_equal(heard(empty * 2 + whole[len(empty) :] + whole[: len(empty)])[0], short)


@pytest.mark.parametrize("subtype", ["PCM_16", "PCM_32"])
def test_a_wav_that_outgrew_its_size_field(tmp_path, subtype):
    (path := tmp_path / "a.wav").write_bytes(header := from_libsndfile(np.zeros((0, 2)), subtype=subtype, rate=48000))
    os.truncate(path, len(header) + (5 << 30))  # which takes no room
    with open_source(path, None) as source:
        assert source.duration == pytest.approx((5 << 30) / 48000 / (int(subtype[4:]) // 4))
    path.write_bytes(from_libsndfile(np.zeros(0), "AIFF"))
    os.truncate(path, 5 << 30)
    with pytest.raises(TalkspurtError, match="more than the 4 GB"):
        heard(path)


def test_a_browser_s_webm_that_stops_anywhere(short):
    content = from_ffmpeg(short[: 2 * RATE], "webm", "libopus", rate=48000, piped=True, live="1")
    whole = heard(content)[0]
    for lacking in range(1, 400, 9):
        found, missing = heard(content[:-lacking])
        assert (len(found) > 1.9 * RATE, missing) == (True, [])
        np.testing.assert_allclose(found[:RATE], whole[:RATE], atol=1e-6)
    assert len(heard(content + b"\xa3")[0]) == len(whole)  # as Chrome ends each slice


def test_a_broadcast_that_starts_in_the_middle_of_a_frame(short):
    content = bytearray(from_ffmpeg(short, "mpegts", "mp2", rate=48000))
    content[(at := content.index(b"\xff\xfd", content.index(b"\0\0\1\xc0"))) : at + 4] = b"junk"
    assert abs(lateness(heard(content)[0], short, 2.5, 3.5)) < 0.03


@pytest.mark.parametrize("channels", [8, 9])
def test_many_planar_channels(short, channels):
    """PyAV 18.1.0 crashes on these."""
    samples = np.zeros((RATE, channels))
    samples[:, -1] = short[2 * RATE : 3 * RATE]
    with open_source(io.BytesIO(from_libsndfile(samples, "OGG")), None) as source:
        assert np.hstack(list(source.blocks())).any(axis=1).sum() == 1


# For each group of suffixes: the format, its usual codec, and any picture.
MADE_BY_FFMPEG = {
    ".3g2 .3ga .3gp .3gpp": ("3gp", "aac", "mpeg4"),
    ".aac": ("adts", "aac", None),
    ".ac3": ("ac3", "ac3", None),
    ".aif .aifc .aiff": ("aiff", "pcm_s16be", None),
    ".asf .wma .wmv": ("asf", "wmav2", "wmv2"),
    ".au .snd": ("au", "pcm_mulaw", None),
    ".avi": ("avi", "libmp3lame", "mpeg4"),
    ".bwf .rf64 .wav .wave": ("wav", "pcm_s24le", None),
    ".caf": ("caf", "alac", None),
    ".eac3": ("eac3", "eac3", None),
    ".f4v .m4v .mp4": ("mp4", "aac", "mpeg4"),
    ".flac": ("flac", "flac", None),
    ".flv": ("flv", "aac", "flv"),
    ".m2t .ts": ("mpegts", "mp2", "mpeg2video"),
    ".m2ts": ("m2ts", "mp2", "mpeg2video"),
    ".mts": ("m2ts", "ac3", "mpeg2video"),
    ".m4a .m4b .m4r": ("ipod", "aac", None),
    ".mka .mkv": ("matroska", "aac", "mpeg4"),
    ".mov .qta": ("mov", "pcm_s16le", "mpeg4"),
    ".mp2": ("mp2", "mp2", None),
    ".mp3 .mpga": ("mp3", "libmp3lame", None),
    ".mpeg .mpg": ("mpeg", "mp2", "mpeg1video"),
    ".mxf": ("mxf_opatom", "pcm_s24le", None),
    ".oga .ogg .ogv .opus": ("ogg", "libopus", None),
    ".tta": ("tta", "tta", None),
    ".vob": ("vob", "ac3", "mpeg2video"),
    ".w64": ("w64", "pcm_s24le", None),
    ".weba .webm": ("webm", "libopus", None),
    ".wv": ("wv", "wavpack", None),
}


def test_every_suffix_is_tested():
    elsewhere = {".amr", ".awb", ".gsm", ".sph"}
    without_an_encoder = {".ape", ".spx"}
    assert {*" ".join(MADE_BY_FFMPEG).split(), *elsewhere, *without_an_encoder} == AUDIO_SUFFIXES


@pytest.mark.parametrize("suffixes", MADE_BY_FFMPEG)
def test_the_files_of_a_folder(short, tmp_path, suffixes):
    format, codec, video = MADE_BY_FFMPEG[suffixes]
    format, options = ("mpegts", {"mpegts_m2ts_mode": "1"}) if format == "m2ts" else (format, {})
    content = from_ffmpeg(short, format, codec, rate=48000, video=video, **options)
    for suffix in suffixes.split():
        (tmp_path / f"a{suffix.upper()}").write_bytes(content)
    files = visible_files(tmp_path, AUDIO_SUFFIXES)
    assert len(files) == len(suffixes.split())
    found = heard(files[0])[0]
    assert len(found) / RATE == pytest.approx(4, abs=0.1)
    assert -0.001 <= lateness(found, short, 2.5, 3.5) <= (0.045 if format == "asf" else 0.025)


def test_gsm_without_a_header(speech):
    content = from_libsndfile(soxr.resample(speech, RATE, 8000), "RAW", "GSM610", rate=8000)
    assert lateness(heard(content)[0], speech, 2.5, 3.5) == 0


@pytest.mark.parametrize("name", ["-", Path("-")], ids=["text", "path"])
def test_standard_input(short, monkeypatch, name):
    reading, writing = os.pipe()
    os.write(writing, from_ffmpeg(short[:RATE], "aiff", "pcm_s16be", piped=True))
    os.close(writing)
    with os.fdopen(reading) as pipe:
        monkeypatch.setattr(sys, "stdin", pipe)
        for audio in (name, pipe.buffer):  # it can be opened again
            with open_source(audio, None) as source:
                assert (source.name, source.file) == ("standard input", None)
                np.testing.assert_array_equal(np.hstack(list(source.blocks()))[0], short[:RATE])


def test_standard_input_that_holds_no_audio(monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO()))
    with pytest.raises(TalkspurtError, match=r"^standard input: the file is empty"):
        talkspurt.detect("-")
    monkeypatch.setattr(sys, "stdin", None)
    with pytest.raises(TalkspurtError, match=r"^standard input: .*nothing is piped"):
        talkspurt.detect("-")


@pytest.mark.parametrize("kind", [("WAV",), ("WAV", None, "BIG"), ("FLAC",)], ids=str)
def test_a_disk_that_fails(speech, capfd, kind):
    class Failing(io.BytesIO):
        def read(self, size):
            if self.tell() > len(self.getvalue()) // 2:
                raise OSError(5, "Input/output error")
            return super().read(size)

    with pytest.raises(TalkspurtError, match="Input/output error"):
        heard(Failing(from_libsndfile(speech, *kind)), salvage=True)
    assert kind == ("FLAC",) or not capfd.readouterr().err


def test_patches_lie_over_any_part_of_the_content():
    content = Content(io.BytesIO(b"..abcdefgh.."), 12).patched(4, b"CDE").part(2, 10).patched(7, b"HIJ")
    for start, size in itertools.product(range(10), repeat=2):
        assert content.read(start, size) == b"abCDEfgH"[start : start + size]
