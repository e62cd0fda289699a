"""Edited audio says about itself what the recording did, and nothing about the old sound."""

import base64
import io
import os
import struct
import threading
from dataclasses import replace

import av
import numpy as np
import pytest
import soundfile

from talkspurt import TalkspurtError
from talkspurt.audio import encode
from talkspurt.audio.encode import Form, audio_file
from talkspurt.audio.metadata import Metadata, read_metadata
from talkspurt.audio.source import open_source

BAT_RATE, EVENING = 384_000, 21.5 * 3600  # the time reference is beyond 32 bits
CALLS = (np.sin(np.arange(40_001) * 2 * np.pi * 45_000 / BAT_RATE) * 9000).astype(np.int16)
GUANO = "GUANO|Version: 1.0\nLoc Position: 47.37 8.54\nNote: Zürich, Wald\n"
IXML = "<BWFXML><PROJECT>Bats</PROJECT></BWFXML>\n"  # of an odd length
BEXT = struct.pack("<256s32s32s10s8sQ256x", b"Oak", b"SM4BAT", b"R1", b"2024-06-01", b"21:30:00", 77_400 * BAT_RATE)


def packed(chunks):
    return b"".join(name + struct.pack("<I", len(body)) + body + bytes(len(body) % 2) for name, body in chunks)


CHUNKS = [
    (b"bext", BEXT + b"A=PCM\r\n"),
    (b"iXML", IXML.encode()),
    (b"LIST", b"INFO" + packed([(b"ICMT", b"Recorded by AudioMoth\0"), (b"IART", b"Ren\xe9\0")])),
    (b"cue ", struct.pack("<III4sIII", 1, 1, 500, b"data", 0, 0, 500)),
    (b"guan", GUANO.encode()),
]


def recording(chunks=CHUNKS, *, before=2, rf64=False, subtype="PCM_16"):
    """A WAV file with some of the chunks before its samples, and the rest after them."""
    soundfile.write(file := io.BytesIO(), CALLS, BAT_RATE, subtype, format="RF64" if rf64 else "WAV")
    head, name, rest = file.getvalue().partition(b"data")
    content = bytearray(head + packed(chunks[:before]) + name + rest + packed(chunks[before:]))
    struct.pack_into(*("<Q", content, 20) if rf64 else ("<I", content, 4), len(content) - 8)
    return io.BytesIO(content)


def chunks_of(content):
    found, at = [], 12
    while at < len(content):
        name, size = struct.unpack_from("<4sI", content, at)
        size = struct.unpack_from("<Q", content, 28)[0] if size == 0xFFFFFFFF else size
        found.append((name, content[at + 8 : at + 8 + size]))
        at += 8 + size + size % 2
    assert (
        at
        == len(content)
        == 8 + struct.unpack_from(*("<Q", content, 20) if b"RF64" in content[:4] else ("<I", content, 4))[0]
    )
    return [(name, body) for name, body in found if name not in (b"fmt ", b"JUNK", b"ds64", b"data")]


def metadata_of(audio):
    with open_source(audio, None) as source:
        return read_metadata(source)


def written(path, metadata, rate=BAT_RATE):
    with audio_file(path, Form(rate, 1, "s16"), metadata=metadata, durable=False) as write:
        write(CALLS[None] / 32768)
    return path


@pytest.mark.parametrize("rf64", [False, True], ids=["to WAV", "to RF64"])
@pytest.mark.parametrize("source", [{}, {"before": 0}, {"before": 5}, {"rf64": True}, {"subtype": "PCM_24"}], ids=str)
def test_chunks_are_copied_byte_for_byte(tmp_path, monkeypatch, caplog, source, rf64):
    if rf64:
        monkeypatch.setitem(encode.KINDS[".wav"].options, "rf64", "always")
    path = written(tmp_path / "a.wav", metadata_of(recording(**source)))
    assert chunks_of(path.read_bytes()) == [(name, body + bytes(rf64 and len(body) % 2)) for name, body in CHUNKS]
    assert soundfile.info(path).format in (("RF64",) if rf64 else ("WAV", "WAVEX"))
    np.testing.assert_array_equal(soundfile.read(path, dtype="int16")[0], CALLS)
    assert metadata_of(path).time_reference == EVENING
    assert not caplog.text


@pytest.mark.parametrize("size", [1, 12, 13, 14, 32_700, 200_001])
def test_chunks_of_any_size(tmp_path, size):
    chunks = [(b"guan", b"x" * size)]
    assert chunks_of(written(tmp_path / "a.wav", metadata_of(recording(chunks))).read_bytes()) == chunks
    assert soundfile.info(tmp_path / "a.wav").frames == len(CALLS)


def test_chunks_reach_a_pipe(tmp_path):
    os.mkfifo(pipe := tmp_path / "a.wav")
    got = []
    (reader := threading.Thread(target=lambda: got.append(pipe.read_bytes()))).start()
    written(pipe, metadata_of(recording()))
    reader.join()
    assert metadata_of(io.BytesIO(got[0])).chunks == tuple(CHUNKS)


def test_a_missing_pad_byte(tmp_path):
    content = recording(before=5).getvalue().replace(IXML.encode() + b"\0", IXML.encode())
    assert metadata_of(io.BytesIO(content)).chunks == tuple(CHUNKS)


def test_nothing_of_the_sound_is_copied(tmp_path, caplog):
    voice = recording([]).getvalue()[:600]
    model = struct.pack("<HI", 1, 3) + b"SM4"
    chunks = [
        *[(name, voice) for name in (b"levl", b"PEAK", b"MD5 ", b"ResU")],
        (b"LIST", b"wavl" + packed([(b"data", voice)])),
        (b"id3 ", b"ID3\3\0\0\0\0\4\x62GEOB\0\0\2\x58\0\0" + voice),
        (b"LIST", b"adtl" + packed([(b"file", voice), (b"labl", b"\1\0\0\0owl\0")])),
        (b"wamd", struct.pack("<HI", 0x0D, len(voice)) + voice + model),
        (b"guan", b"User|Voice Note: " + base64.b64encode(voice) + b"\n" + GUANO.encode()),
    ]
    metadata = metadata_of(recording(chunks, before=0))
    assert not caplog.text
    assert chunks_of(written(tmp_path / "a.wav", metadata).read_bytes()) == [
        (b"LIST", b"adtl" + packed([(b"labl", b"\1\0\0\0owl\0")])),
        (b"wamd", model),
        (b"guan", GUANO.encode()),
    ]
    assert "'ResU' chunk" in caplog.text and "part of its 'wamd' chunk" in caplog.text and "levl" not in caplog.text
    assert metadata.tags == {"GUANO": GUANO}


@pytest.mark.parametrize("suffix", [".flac", ".aiff", ".mp3", ".opus", ".ogg", ".m4a"])
def test_chunks_become_tags_and_chunks_again(tmp_path, caplog, suffix):
    path = written(tmp_path / f"a{suffix}", metadata_of(recording()))
    assert caplog.messages == [f"{path}: has the input's metadata except for its 'cue' chunk"]
    with av.open(path) as file:
        tags = {key.lower(): value for key, value in (file.metadata | file.streams[0].metadata).items()}
        assert int(tags["time_reference"]) == EVENING * file.streams[0].rate
    assert (tags["guano"], tags["ixml"], tags["artist"]) == (GUANO, IXML, "René")
    assert "Recorded by AudioMoth" in tags["comment"]

    back = written(tmp_path / "back.wav", metadata_of(path))
    chunks = dict(chunks_of(back.read_bytes()))
    assert (chunks[b"guan"].decode().strip(), chunks[b"iXML"].decode().strip()) == (GUANO.strip(), IXML.strip())
    assert chunks[b"bext"] == CHUNKS[0][1]
    assert soundfile.SoundFile(back).artist == "René"


@pytest.mark.parametrize("format", ["FLAC", "AIFF", "MP3", "OGG"])
@pytest.mark.parametrize("suffix", [".wav", ".flac", ".m4a"])
def test_the_tags_of_other_formats(tmp_path, format, suffix):
    with soundfile.SoundFile(file := io.BytesIO(), "w", 16000, 1, format=format) as sound:
        sound.title, sound.comment = "Dawn chorus", "Hide 3"
        sound.write(CALLS)
    tags = metadata_of(written(tmp_path / f"a{suffix}", metadata_of(file), 16000)).tags
    tags = {key.lower(): value for key, value in tags.items()}
    assert (tags["title"], tags["comment"]) == ("Dawn chorus", "Hide 3")


def test_tags_about_the_sound_are_dropped_and_others_kept(tmp_path):
    tags = {"REPLAYGAIN_TRACK_PEAK": "0.9", "ACOUSTID_FINGERPRINT": "AQAD", "SPECIES": "Myotis=?"}
    metadata = metadata_of(written(tmp_path / "a.flac", Metadata(tags=tags)))
    assert metadata_of(written(tmp_path / "a.wav", metadata)).tags == {"SPECIES": "Myotis=?"}


def test_chunks_that_flac_has_packed(tmp_path):
    content = written(tmp_path / "a.flac", None).read_bytes()
    blocks = [b"riff" + packed([chunk]) for chunk in CHUNKS]
    content = content[:42] + b"".join(b"\2" + len(block).to_bytes(3) + block for block in blocks) + content[42:]
    assert metadata_of(io.BytesIO(content)).chunks == tuple(CHUNKS)


@pytest.mark.parametrize(("seconds", "stored"), [(0, 0), (3600.25, 3600.25), (-1.5, 86_398.5)])
def test_a_time_reference_alone(tmp_path, seconds, stored):
    path = written(tmp_path / "a.wav", Metadata(time_reference=seconds), 48_000)
    ((name, body),) = chunks_of(path.read_bytes())
    assert (name, len(body), struct.unpack_from("<Q", body, 338)[0]) == (b"bext", 602, stored * 48_000)
    assert metadata_of(path).time_reference == stored


def test_a_time_reference_can_be_moved(tmp_path):
    moved = replace(metadata_of(recording()), time_reference=EVENING - 2)
    again = metadata_of(written(tmp_path / "a.wav", moved, 48_000))
    assert (again.time_reference, again.tags) == (EVENING - 2, moved.tags)


def test_no_metadata(tmp_path):
    with open_source(CALLS, BAT_RATE) as source:
        assert read_metadata(source) == metadata_of(recording([])) == Metadata()
    assert written(tmp_path / "a.wav", Metadata()).read_bytes() == written(tmp_path / "b.wav", None).read_bytes()


def test_too_much_metadata():
    with pytest.raises(TalkspurtError, match="over the limit of 15 MB"):
        metadata_of(recording([(b"iXML", bytes(16 << 20))]))
