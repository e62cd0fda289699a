"""Time and memory of every call and command, on an idle Linux machine: python -m benchmarks.speed DATA [TABLE ...]

All runs on one core, except where a table says otherwise.
"""

import argparse
import os
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import soundfile

import talkspurt
from benchmarks import media
from benchmarks.adapters import RIVALS
from benchmarks.rivals import TITLES
from benchmarks.tables import print_table
from benchmarks.timing import TALKSPURT, command, fastest
from talkspurt.audio.spectra import RATE
from talkspurt.results.formats import FORMATS
from talkspurt.speakers.methods import SPEAKER_METHODS
from talkspurt.speech.methods import SPEECH_METHODS

SCRIPT = sys.executable, "-m", "benchmarks.scripts"
LENGTHS = {"2 s": 2, "10 min": 600, "3 h": 10800}
FORMS = [(suffix, rate) for suffix in (".wav", ".mp3", ".mp4") for rate in (16000, 48000)]
CORES = sorted(os.sched_getaffinity(0))


@contextmanager
def two_cores() -> Iterator[None]:
    os.sched_setaffinity(0, CORES[-2:])
    yield
    os.sched_setaffinity(0, CORES[-1:])


def timed(seconds: int, *arguments: object, **options) -> tuple[float, float]:
    return command(*arguments, repeats=3 if seconds < 60 else 1, **options)


def cell(took: float, megabytes: float) -> str:
    return f"{took:.2f} s, {megabytes:.0f} MB"


def calls(data: Path, _: Path) -> None:
    audio = soundfile.read(media.recording(data, 600), dtype="float32")[0]
    lengths = {"2 s": (2, 50), "1 min": (60, 5), "10 min": (600, 3)}
    ours = {f"`{name}`": partial(talkspurt.detect, sample_rate=RATE, method=name) for name in SPEECH_METHODS}
    theirs = {"Silero, batched": RIVALS["silero_segments"], "earshot": RIVALS["earshot"]}
    theirs |= {title: RIVALS[name] for name, title in TITLES.items() if name != "silero"}
    rows = (
        [
            name,
            *(
                f"{s / fastest(partial(call, audio[: s * RATE]), 1 if name in TITLES.values() else n):,.0f}"
                for s, n in lengths.values()
            ),
        ]
        for name, call in (ours | theirs).items()
    )
    print_table(["`detect` on an array, times real time", *lengths], rows)


def live(data: Path, _: Path) -> None:
    import torch
    from silero_vad import load_silero_vad

    chunks = list(soundfile.read(media.recording(data, 600), dtype="float32")[0][: 2000 * 512].reshape(-1, 512))
    stream, model, tensors = talkspurt.Stream(RATE), load_silero_vad(onnx=True), list(map(torch.from_numpy, chunks))
    ours, theirs = (
        fastest(lambda: list(map(stream.push, chunks)), 7),
        fastest(lambda: [model(t, RATE) for t in tensors], 7),
    )
    print_table(
        ["Microseconds for 32 ms", "Stream", "Silero's ONNX model", "Ratio"],
        [["16 kHz", 500 * ours, 500 * theirs, theirs / ours]],
    )


def labels(data: Path, folder: Path) -> None:
    found = talkspurt.detect(media.recording(data, 10800))
    work = {
        name: partial(
            lambda name: (found.write(folder / "labels", format=name), talkspurt.read(folder / "labels", format=name)),
            name,
        )
        for name in FORMATS
    }
    work = {f"Write and read {name}": call for name, call in work.items()} | {
        "`resegment`": found.resegment,
        "`score`": partial(talkspurt.score, found, found.resegment(pad=0.1)),
        "`statistics`": found.statistics,
        "`clip_timestamps`": found.clip_timestamps,
    }
    print_table(
        [f"{len(found.segments):,} segments in 3 h", "ms"],
        ([name, 1000 * fastest(call, 3)] for name, call in work.items()),
    )


def files(data: Path, _: Path) -> None:
    def rows() -> Iterator[list]:
        for title, seconds in LENGTHS.items():
            for suffix, rate in FORMS:
                path = media.recording(data, seconds, suffix, rate)
                ours, theirs = timed(seconds, TALKSPURT, "detect", path), timed(seconds, *SCRIPT, "silero", path)
                with two_cores():
                    both = timed(seconds, TALKSPURT, "detect", path)
                name = f"{title} {suffix[1:].upper()}, {rate // 1000} kHz"
                yield [name, cell(*ours), cell(*theirs), theirs[0] / ours[0], cell(*both), f"{ours[0] / both[0]:.2f}"]

    print_table(["Input", "`detect`", "Silero script", "Ratio", "On two cores", "Gain"], rows())


def commands(data: Path, folder: Path) -> None:
    arguments = {
        "Decoding alone": [*SCRIPT, "decode"],
        **{f"`detect --method {name}`": [TALKSPURT, "detect", "--method", name] for name in SPEECH_METHODS},
        "`detect --plot`": [TALKSPURT, "detect", "--plot", folder / "plot.png"],
        "`split`": [TALKSPURT, "split", "--overwrite", "-o", folder / "clips"],
        "`split --join`": [TALKSPURT, "split", "-o", folder / "joined.wav"],
        "`redact`": [TALKSPURT, "redact", "-o", folder / "redacted.wav"],
        "`report`": [TALKSPURT, "report", "-o", folder / "report.html"],
        "`train --speech`": [TALKSPURT, "train", "-o", folder / "model.npz", "--speech"],
    }

    def rows() -> Iterator[list]:
        for name, call in arguments.items():
            yield [name, *(cell(*timed(s, *call, media.recording(data, s))) for s in LENGTHS.values())]
        yield ["`listen`", *(cell(*timed(s, TALKSPURT, "listen", stdin=media.raw(data, s))) for s in LENGTHS.values())]

    print_table(["WAV at 16 kHz", *LENGTHS], rows())
    starts = {
        "Python alone": [sys.executable, "-c", ""],
        "`import talkspurt`": [sys.executable, "-c", "import talkspurt"],
    }
    starts["`talkspurt --help`"] = [TALKSPURT, "--help"]
    print_table(
        ["Start-up", "ms"], ([name, round(1000 * command(*call, repeats=7)[0])] for name, call in starts.items())
    )


def multitrack(data: Path, folder: Path) -> None:
    sizes = {
        "2 × 2 s": (2, 2),
        "2 × 10 min": (2, 600),
        "8 × 10 min": (8, 600),
        "32 × 10 min": (32, 600),
        "4 × 1 h": (4, 3600),
    }
    arguments = {
        "Decoding alone": [*SCRIPT, "decode"],
        "Silero on each track": [*SCRIPT, "silero"],
        **{f"`speakers --method {name}`": [TALKSPURT, "speakers", "--method", name] for name in SPEAKER_METHODS},
        "`gate --mix`": [TALKSPURT, "gate", "--mix", "--overwrite", "-o", folder / "gated"],
        "`report`": [TALKSPURT, "report", "-o", folder / "report.html"],
    }
    rows = (
        [
            name,
            *(cell(*timed(seconds, *call, *media.tracks(data, count, seconds))) for count, seconds in sizes.values()),
        ]
        for name, call in arguments.items()
    )
    print_table(["Tracks, a WAV file each", *sizes], rows)


def corpus(data: Path, folder: Path) -> None:
    clips = media.clips(data, 10_000)

    def ours(jobs: int) -> float:
        shutil.rmtree(folder / "results", ignore_errors=True)
        return command(TALKSPURT, "detect", clips, "-o", folder / "results", "--jobs", jobs)[0]

    one = ours(1)
    with two_cores():
        two, theirs = ours(2), command(*SCRIPT, "corpus", clips, 2)[0]
    again = command(TALKSPURT, "detect", clips, "-o", folder / "results")[0]
    rows = [["One core", one, ""], ["Two cores", two, f"{one / two:.2f} times one core"]]
    rows += [
        ["Silero in two processes", theirs, f"{theirs / two:.2f} times as long"],
        ["A rerun, all finished", again, ""],
    ]
    print_table(["10,000 files of 5 s", "Seconds", ""], rows)


TABLES = {table.__name__: table for table in (calls, live, labels, files, commands, multitrack, corpus)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("tables", nargs="*", default=list(TABLES), help=f"some of {', '.join(TABLES)}")
    options = parser.parse_args()
    os.sched_setaffinity(0, CORES[-1:])
    for name in options.tables:
        with TemporaryDirectory() as folder:
            TABLES[name](options.data, Path(folder))


if __name__ == "__main__":
    main()
