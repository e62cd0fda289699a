"""Bad audio gets one clear error, and damage never passes for a result."""

import io
import resource
import socketserver
import struct
import threading

import numpy as np
import pytest
import soundfile

import talkspurt
from talkspurt import TalkspurtError
from tests.material import RATE, encode

CODECS = [
    ("a.flac", "flac", {}),
    ("a.mp3", "libmp3lame", {}),
    ("a.m4a", "aac", {"movflags": "faststart"}),
    ("a.opus", "libopus", {}),
    ("a.mkv", "libopus", {}),
    ("a.webm", "libopus", {}),
]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "is empty"),
        (b"Minutes of the meeting\n" * 200, "not an audio"),
        (np.random.default_rng(0).bytes(50_000), "not an audio"),
        (b"RIFF\x24\0\0\0WAVE", "not an audio"),
    ],
    ids=["empty", "text", "random", "header"],
)
def test_files_that_hold_no_audio(tmp_path, content, cause):
    (tmp_path / "notes.wav").write_bytes(content)
    with pytest.raises(TalkspurtError, match=rf"notes\.wav: .*{cause}"):
        talkspurt.detect(tmp_path / "notes.wav")


def test_paths_that_cannot_be_read(tmp_path):
    for path in (tmp_path / "absent.wav", tmp_path, "a\0b"):
        with pytest.raises(TalkspurtError, match="cannot be read"):
            talkspurt.detect(path)


def test_a_file_open_as_text(tmp_path):
    with pytest.raises(TalkspurtError, match="'rb'"):
        talkspurt.detect(io.StringIO("RIFF"))


def test_a_wav_without_samples(tmp_path):
    soundfile.write(tmp_path / "a.wav", np.zeros(0), RATE)
    with pytest.raises(TalkspurtError, match="empty"):
        talkspurt.detect(tmp_path / "a.wav")


def test_an_unknown_codec(speech, tmp_path, caplog):
    content = encode(tmp_path / "a.mkv", speech, speech, codec="libopus").read_bytes()
    assert talkspurt.detect(io.BytesIO(content.replace(b"A_OPUS", b"A_ELSE", 1))).segments
    assert "left out 1 of its audio streams" in caplog.text
    with pytest.raises(TalkspurtError, match="unknown codec"):
        talkspurt.detect(io.BytesIO(content.replace(b"A_OPUS", b"A_ELSE")))


def test_a_video_without_sound(tmp_path):
    with pytest.raises(TalkspurtError, match=r"film\.mp4: has no audio stream"):
        talkspurt.detect(encode(tmp_path / "film.mp4", codec="aac", video=True))


def test_a_playlist_does_not_open_other_files(speech, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    soundfile.write("other.wav", speech, RATE)
    (tmp_path / "list.wav").write_text("ffconcat version 1.0\nfile other.wav\n")
    with pytest.raises(TalkspurtError, match="not an audio"):
        talkspurt.detect("list.wav")


@pytest.mark.parametrize("bad", [np.nan, np.inf])
def test_samples_that_are_not_numbers(speech, tmp_path, bad):
    spoiled = speech.copy()
    spoiled[-5] = bad
    soundfile.write(tmp_path / "a.wav", spoiled, RATE, subtype="FLOAT")
    for audio in (spoiled, tmp_path / "a.wav"):
        with pytest.raises(TalkspurtError, match="NaN or infinite"):
            talkspurt.detect(audio, sample_rate=RATE)


@pytest.mark.parametrize(
    ("audio", "rate", "cause"),
    [
        (np.zeros(100), None, "needs its sample_rate"),
        (np.zeros((16000, 2)), RATE, "axes swapped"),
        (np.zeros((1, 2, 100)), RATE, r"\(channels, samples\)"),
        (np.zeros(100, complex), RATE, "real numbers"),
        (np.zeros(0), RATE, "is empty"),
        (np.zeros(100), 16, "sample rate of 16 Hz"),
        (np.zeros(100), "16k", "number of hertz"),
        (np.zeros((100, 200)), RATE, "limit of 64"),
        (np.broadcast_to(np.int8(0), 101 * 3600 * RATE), RATE, "limit of 100"),
        (None, RATE, "NoneType"),
        ([[0.0], [0.0, 1.0]], RATE, "not an array"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_arrays(audio, rate, cause):
    with pytest.raises(TalkspurtError, match=cause):
        talkspurt.detect(audio, sample_rate=rate)


@pytest.mark.parametrize(
    ("name", "codec", "options"), [*CODECS, ("a.wav", "pcm_s16le", {}), ("a.aiff", "pcm_s16be", {})]
)
@pytest.mark.parametrize("kept", [0.4, 0.9])
def test_a_file_that_is_cut_short(speech, tmp_path, name, codec, options, kept):
    content = encode(tmp_path / name, speech, codec=codec, options=options).read_bytes()
    (tmp_path / name).write_bytes(content[: int(kept * len(content))])
    with pytest.raises(TalkspurtError, match=f"{name}: the file is damaged"):
        talkspurt.detect(tmp_path / name)


@pytest.mark.parametrize(("name", "codec", "options"), CODECS)
@pytest.mark.parametrize("place", [0.2, 0.5, 0.8])
@pytest.mark.parametrize("junk", [bytes(3000), np.random.default_rng(1).bytes(3000)], ids=["zeros", "noise"])
def test_a_file_that_is_damaged_inside(speech, tmp_path, name, codec, options, place, junk):
    content = bytearray(encode(tmp_path / name, speech, codec=codec, options=options).read_bytes())
    start = int(place * len(content))
    content[start : start + len(junk)] = junk
    with pytest.raises(TalkspurtError, match="the file is damaged"):
        talkspurt.detect(io.BytesIO(content))


def test_one_wrong_bit_in_a_flac(speech, tmp_path):
    content = bytearray(encode(tmp_path / "a.flac", speech, codec="flac").read_bytes())
    content[content.index(b"\xff\xf8", len(content) // 2) - 1] ^= 1  # only the checksum shows it
    with pytest.raises(TalkspurtError, match="the file is damaged"):
        talkspurt.detect(io.BytesIO(content))


def test_64_bit_integers(speech):
    content = bytearray(wav(speech).getvalue())
    struct.pack_into("<IHH", content, 28, 8 * RATE, 8, 64)
    with pytest.raises(TalkspurtError, match="64-bit integers"):
        talkspurt.detect(io.BytesIO(content))


def wav(samples, **lies):
    """A 16-bit WAV file with some of its header's fields replaced."""
    soundfile.write(content := io.BytesIO(), samples, RATE, format="WAV")
    content = bytearray(content.getvalue())
    for field, value in lies.items():
        at, size = {"channels": (22, 2), "rate": (24, 4), "bits": (34, 2), "length": (40, 4)}[field]
        content[at : at + size] = value.to_bytes(size, "little")
    return io.BytesIO(content)


@pytest.mark.parametrize(
    ("lies", "cause"),
    [
        ({"channels": 0}, "contradicts itself"),
        ({"channels": 1000}, "contradicts itself"),
        ({"channels": 2}, "contradicts itself"),
        ({"rate": 0}, "contradicts itself"),
        ({"rate": 1}, "contradicts itself"),
        ({"rate": 2**31 - 1}, "contradicts itself"),
        ({"rate": 48000}, "contradicts itself"),
        ({"bits": 64}, "contradicts itself"),
        ({"length": 2**30}, "cut short"),
    ],
)
def test_headers_that_lie(speech, lies, cause):
    with pytest.raises(TalkspurtError, match=cause):
        talkspurt.detect(wav(speech, **lies))


@pytest.mark.parametrize("leap", [20, 40_000, -4])
def test_a_stray_timestamp(speech, tmp_path, leap):
    content = bytearray(encode(tmp_path / "a.ts", speech, codec="aac").read_bytes())
    at = content.index(b"\0\0\1\xc0", len(content) // 2) + 9  # the PTS of a packet
    ticks = (6 + leap) * 90_000
    content[at : at + 5] = (
        1 << 37 | ticks >> 30 << 33 | (ticks >> 15 & 32767) << 17 | (ticks & 32767) << 1 | 0x100010001
    ).to_bytes(5)
    with pytest.raises(TalkspurtError, match="leaps away and back"):
        talkspurt.detect(io.BytesIO(content))


def test_a_stream_that_appears_part_way(speech, tmp_path):
    content = encode(tmp_path / "a.ts", speech, codec="aac").read_bytes()
    at = content.index(b"\0\0\1\xc0", len(content) // 2) // 188 * 188
    strays = b"".join(content[at : at + 2] + bytes([pid]) + content[at + 3 : at + 188] for pid in range(1, 30))
    found = talkspurt.detect(io.BytesIO(content[:at] + strays + content[at:]))
    assert found.segments == talkspurt.detect(io.BytesIO(content)).segments


def test_an_offset_beyond_what_the_system_can_seek(speech, tmp_path, capfd):
    content = bytearray(encode(tmp_path / "a.caf", speech, codec="pcm_s16le").read_bytes())
    at = content.index(b"info") + 4
    content[at : at + 8] = (1 << 62).to_bytes(8)
    (tmp_path / "a.caf").write_bytes(content)
    with pytest.raises(TalkspurtError, match="its header is damaged"):
        talkspurt.detect(tmp_path / "a.caf")
    assert not capfd.readouterr().err


def test_a_playlist_does_not_reach_the_network(tmp_path):
    callers = []
    with socketserver.TCPServer(("127.0.0.1", 0), lambda _, caller, __: callers.append(caller)) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        address = f"http://127.0.0.1:{server.server_address[1]}/a.ts"
        for text in (
            f"#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\n{address}\n#EXT-X-ENDLIST\n",
            f"ffconcat version 1.0\nfile {address}\n",
        ):
            (tmp_path / "list.m3u8").write_text(text)
            for audio in (tmp_path / "list.m3u8", address):
                with pytest.raises(TalkspurtError):
                    talkspurt.detect(audio)
        server.shutdown()
    assert not callers


def test_limits_are_refused_within_a_cap_on_memory_and_time(speech, tmp_path, command):
    def capped():
        resource.setrlimit(resource.RLIMIT_AS, (1 << 30, 1 << 30))
        resource.setrlimit(resource.RLIMIT_CPU, (10, 10))

    soundfile.write(tmp_path / "a.wav", speech, RATE)
    soundfile.write(tmp_path / "wide.wav", np.zeros((10, 65)), RATE)
    soundfile.write(tmp_path / "fast.wav", speech, 1_000_000)
    with (tmp_path / "huge.rttm").open("wb") as file:
        file.truncate(20 << 30)  # which takes no room
    for arguments, cause in [
        (["speakers", *["a.wav"] * 65], "limit of 64"),
        (["detect", "wide.wav"], "limit of 64"),
        (["detect", "fast.wav"], "outside 4000 to 768000 Hz"),
        (["score", "huge.rttm", "huge.rttm"], "limit of 256 MB"),
        (["detect", "a.wav", "--model", "huge.rttm"], "limit of 4 MB"),
    ]:
        run = command(*arguments, preexec_fn=capped)
        assert (run.returncode, run.stderr.count("\n"), cause in run.stderr) == (1, 1, True)
