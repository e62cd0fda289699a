"""Files to time, made once from a simulated conversation in `dev` voices and kept in build/media."""

import os
from collections.abc import Callable
from functools import cache
from pathlib import Path

import av
import numpy as np
import soundfile
import soxr

from talkspurt.audio.encode import Form, audio_file
from talkspurt.audio.spectra import RATE
from training.corpus import load_corpus
from training.rooms.scene import simulate
from training.rooms.setup import Setup

FOLDER = Path(__file__).parent.parent / "build" / "media"
BASE = 600  # seconds; longer files repeat these


@cache
def conversation(data: Path, tracks: int) -> np.ndarray:
    """Ten minutes on so many microphones."""
    setup = Setup("lapels" if tracks <= 8 else "table", min(tracks, 6), tracks, seconds=BASE, movement=0.05)
    heard = simulate(setup, load_corpus(data, "dev"), np.random.default_rng(tracks)).tracks
    return heard * np.float32(0.8 / np.abs(heard).max())


def _made(name: str, make: Callable[[Path], None]) -> Path:
    if not (path := FOLDER / name).exists():
        FOLDER.mkdir(parents=True, exist_ok=True)
        make(draft := path.with_name(f"draft-{name}"))
        draft.rename(path)
    return path


def recording(data: Path, seconds: int, suffix: str = ".wav", rate: int = RATE) -> Path:
    """One channel. An .mp4 holds AAC."""

    def encode(path: Path) -> None:
        samples = soxr.resample(np.roll(conversation(data, 2)[0], -20 * RATE)[: seconds * RATE], RATE, rate)
        with audio_file(named := path.with_suffix(suffix.replace("mp4", "m4a")), Form(rate, 1, "s16")) as write:
            for block in np.array_split(samples, seconds):
                write(block[None])
        named.rename(path)

    def repeat(path: Path) -> None:
        with av.open(recording(data, BASE, suffix, rate)) as source, av.open(path, "w") as target:
            stream, at = target.add_stream_from_template(source.streams.audio[0]), 0
            packets = [(bytes(each), each.duration, each.time_base) for each in source.demux() if each.size]
            for content, duration, time_base in (packets if suffix == ".wav" else packets[1:-1]) * (seconds // BASE):
                packet = av.Packet(content)
                packet.stream, packet.time_base, packet.duration = stream, time_base, duration
                packet.pts = packet.dts = at
                target.mux(packet)
                at += duration

    return _made(f"{seconds}-{rate}{suffix}", encode if seconds <= BASE else repeat)


def tracks(data: Path, count: int, seconds: int) -> list[Path]:
    """A WAV file for each microphone."""

    def write(number: int) -> Path:
        def make(path: Path) -> None:
            soundfile.write(
                path, np.resize(np.roll(conversation(data, count)[number], -20 * RATE), seconds * RATE), RATE
            )

        return _made(f"{seconds}-track-{number + 1}-of-{count}.wav", make)

    return list(map(write, range(count)))


def raw(data: Path, seconds: int) -> Path:
    """16-bit samples with no header."""
    return _made(f"{seconds}.raw", lambda path: soundfile.read(recording(data, seconds), dtype="int16")[0].tofile(path))


def clips(data: Path, count: int) -> Path:
    """A folder of five-second files; each of 120 different ones is linked under many names."""

    def make(folder: Path) -> None:
        folder.mkdir()
        parts = conversation(data, 2)[0].reshape(-1, 5 * RATE)
        for number in range(count):
            if number < len(parts):
                soundfile.write(folder / f"{number}.wav", parts[number], RATE)
            else:
                os.link(folder / f"{number % len(parts)}.wav", folder / f"{number}.wav")

    return _made(f"clips-{count}", make)


def conversations(data: Path, count: int, seconds: int) -> Path:
    """A folder of folders with two tracks each. The different ones are linked under many names."""

    def make(folder: Path) -> None:
        parts = conversation(data, 2).reshape(2, -1, seconds * RATE)
        for number in range(count):
            (folder / str(number)).mkdir(parents=True)
            for name, own in zip(("ana.wav", "ben.wav"), parts, strict=True):
                if number < len(own):
                    soundfile.write(folder / str(number) / name, own[number], RATE)
                else:
                    os.link(folder / str(number % len(own)) / name, folder / str(number) / name)

    return _made(f"conversations-{count}-{seconds}", make)
