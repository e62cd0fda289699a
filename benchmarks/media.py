"""Files to time, made once from simulated conversations in `dev` voices: python -m benchmarks.media DATA

They are kept in build/media, and take 2 GB.
"""

import os
import sys
from collections.abc import Callable
from functools import cache
from pathlib import Path

import av
import numpy as np
import soundfile
import soxr

import talkspurt
from benchmarks.transcripts import scene
from talkspurt.audio.encode import Form, audio_file
from talkspurt.audio.spectra import RATE
from training.corpus import load_corpus
from training.rooms.scene import simulate
from training.rooms.setup import Setup

FOLDER = Path(__file__).parent.parent / "build" / "media"
BASE = 600  # seconds; longer files repeat these
LENGTHS = (2, 600, 10800)  # seconds
SHORTEST_LABELLED = 20  # seconds; `tune` refuses a few
FILES = [  # seconds, suffix, rate and channels
    *(
        (seconds, *form, 1)
        for seconds in (2, 600, 3600)
        for form in ((".wav", 16000), (".mp3", 48000), (".mp4", 48000))
    ),
    (3600, ".wav", 48000, 1),
    (3600, ".mp3", 44100, 2),
]
TRACKS = [(2, 2), (32, 60), (4, 360), (4, 3600)]  # how many, and seconds
READERS = (2, 4)  # of English, in one conversation
CLIPS = 4000
CONVERSATION = 20  # seconds of each one in a folder
# How many of those each job gets, so that it takes a few seconds
CONVERSATIONS = {
    "detect": 400, "split": 250, "redact": 250, "speakers": 120, "gate": 80, "separate": 16,
    "timeline": 100, "report": 80,
}  # fmt: skip


def length(seconds: int) -> str:
    return f"{seconds} s" if seconds < 60 else f"{seconds // 60} min" if seconds < 3600 else f"{seconds // 3600} h"


def seconds_of(path: Path) -> float:
    return soundfile.info(path).duration


@cache
def conversation(data: Path, tracks: int) -> np.ndarray:
    """Ten minutes on so many lapels, or two minutes on a table full of microphones."""
    layout, seconds = ("lapels", BASE) if tracks <= 8 else ("table", 120)
    setup = Setup(layout, min(tracks, 6), tracks, seconds=seconds, movement=0.05)
    heard = simulate(setup, load_corpus(data, "dev"), np.random.default_rng(tracks)).tracks
    return heard * np.float32(0.8 / np.abs(heard).max())


def _made(name: str, make: Callable[[Path], None]) -> Path:
    if not (path := FOLDER / name).exists():
        FOLDER.mkdir(parents=True, exist_ok=True)
        make(draft := path.with_name(f"draft-{name}"))
        draft.rename(path)
    return path


def recording(data: Path, seconds: int, suffix: str = ".wav", rate: int = RATE, channels: int = 1) -> Path:
    """One of two microphones, or both. An .mp4 holds AAC."""

    def encode(path: Path) -> None:
        heard = np.roll(conversation(data, 2)[:channels], -20 * RATE, axis=1)[:, : seconds * RATE]
        with audio_file(named := path.with_suffix(suffix.replace("mp4", "m4a")), Form(rate, channels, "s16")) as write:
            for block in np.array_split(soxr.resample(heard.T, RATE, rate), seconds):
                write(block.T)
        named.rename(path)

    def repeat(path: Path) -> None:
        with av.open(recording(data, BASE, suffix, rate, channels)) as source, av.open(path, "w") as target:
            stream, at = target.add_stream_from_template(source.streams.audio[0]), 0
            packets = [(bytes(each), each.duration, each.time_base) for each in source.demux() if each.size]
            for content, duration, time_base in (packets if suffix == ".wav" else packets[1:-1]) * (seconds // BASE):
                packet = av.Packet(content)
                packet.stream, packet.time_base, packet.duration = stream, time_base, duration
                packet.pts = packet.dts = at
                target.mux(packet)
                at += duration

    return _made(f"{seconds}-{rate}-{channels}{suffix}", encode if seconds <= BASE else repeat)


def labelled(data: Path, seconds: int) -> Path:
    """A WAV file with labels beside it."""
    path = recording(data, max(seconds, SHORTEST_LABELLED))
    _made(f"{path.stem}.rttm", lambda labels: talkspurt.detect(path, pad=0.1).write(labels))
    return path


def tracks(data: Path, count: int, seconds: int) -> list[Path]:
    """A WAV file for each microphone."""

    def write(number: int) -> Path:
        def make(path: Path) -> None:
            soundfile.write(
                path, np.resize(np.roll(conversation(data, count)[number], -20 * RATE), seconds * RATE), RATE
            )

        return _made(f"{seconds}-track-{number + 1}-of-{count}.wav", make)

    return list(map(write, range(count)))


def readings(data: Path, talkers: int) -> list[Path]:
    """A WAV file for each lapel of people who read English in turn."""
    heard = cache(lambda: scene(load_corpus(data, "dev"), "Lapels", talkers - 2).tracks)

    def write(number: int) -> Path:
        return _made(f"reader-{number + 1}-of-{talkers}.wav", lambda path: soundfile.write(path, heard()[number], RATE))

    return list(map(write, range(talkers)))


def raw(data: Path, seconds: int) -> Path:
    """16-bit samples with no header."""
    return _made(f"{seconds}.raw", lambda path: soundfile.read(recording(data, seconds), dtype="int16")[0].tofile(path))


def clips(data: Path) -> Path:
    """A folder of five-second files; each of 120 different ones is linked under many names."""

    def make(folder: Path) -> None:
        folder.mkdir()
        parts = conversation(data, 2)[0].reshape(-1, 5 * RATE)
        for number in range(CLIPS):
            if number < len(parts):
                soundfile.write(folder / f"{number}.wav", parts[number], RATE)
            else:
                os.link(folder / f"{number % len(parts)}.wav", folder / f"{number}.wav")

    return _made(f"clips-{CLIPS}", make)


def conversations(data: Path, count: int) -> Path:
    """A folder of folders with two tracks each. The different ones are linked under many names."""

    def make(folder: Path) -> None:
        parts = conversation(data, 2).reshape(2, -1, CONVERSATION * RATE)
        for number in range(count):
            (folder / str(number)).mkdir(parents=True)
            for name, own in zip(("ana.wav", "ben.wav"), parts, strict=True):
                if number < len(own):
                    soundfile.write(folder / str(number) / name, own[number], RATE)
                else:
                    os.link(folder / str(number % len(own)) / name, folder / str(number) / name)

    return _made(f"conversations-{count}-{CONVERSATION}", make)


def make_all(data: Path) -> None:
    for form in FILES:
        recording(data, *form)
    for seconds in LENGTHS:
        labelled(data, seconds)
        raw(data, seconds)
    for size in TRACKS:
        tracks(data, *size)
    for talkers in READERS:
        readings(data, talkers)
    for count in CONVERSATIONS.values():
        conversations(data, count)
    clips(data)


if __name__ == "__main__":
    make_all(Path(sys.argv[1]))
