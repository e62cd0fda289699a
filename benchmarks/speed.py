"""Time and memory of every call and command, on an idle Linux machine: python -m benchmarks.speed DATA [PART ...]

All runs on one core, except where a table says otherwise. `python -m benchmarks.media DATA` makes the inputs first.
"""

import argparse
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import soundfile

import talkspurt
from benchmarks import media
from benchmarks.adapters import RIVALS
from benchmarks.folders import corpus, folders
from benchmarks.rivals import TITLES
from benchmarks.speed_commands import commands, files, tracks, transcripts
from benchmarks.tables import print_table
from benchmarks.timing import fastest, on_cores
from talkspurt.audio.spectra import RATE
from talkspurt.results.formats import FORMATS
from talkspurt.speakers.methods import SPEAKER_METHODS
from talkspurt.speech.methods import SPEECH_METHODS

Call = Callable[[np.ndarray], object]
SILERO = RIVALS["silero_segments"]
ARRAYS = {2: 50, 60: 5, 600: 3}  # seconds of audio, and how often the quickest calls are timed on them


def _speeds(call: Call, audio: np.ndarray, *, slow: bool = False) -> np.ndarray:
    """Times real time, for each of ARRAYS. A `slow` call gets a single run on the longer two."""
    speeds = []
    for seconds, repeats in ARRAYS.items():
        work = partial(call, audio[..., : seconds * RATE])
        speeds.append(seconds / fastest(work, max(repeats // 10, 1) if slow else repeats, warm=seconds > 2))
    return np.array(speeds)


def _print_speeds(title: str, speeds: dict[str, np.ndarray], rival: str) -> None:
    rows = [[name, *(f"{speed:,.0f}" for speed in own)] for name, own in speeds.items()]
    rows.append([f"`network` over {rival}", *(f"{ratio:.2f}" for ratio in speeds["`network`"] / speeds[rival])])
    print_table([f"{title}, times real time", *map(media.length, ARRAYS)], rows)


def calls(data: Path, _: Path) -> None:
    audio, speeds = soundfile.read(media.recording(data, 600), dtype="float32")[0], {}
    for method in SPEECH_METHODS:
        call = partial(talkspurt.detect, sample_rate=RATE, method=method)
        speeds[f"`{method}`"] = _speeds(call, audio, slow=method != "network")
    speeds |= {"batched Silero": _speeds(SILERO, audio), "earshot": _speeds(RIVALS["earshot"], audio)}
    speeds |= {title: _speeds(RIVALS[name], audio, slow=True) for name, title in TITLES.items() if name != "silero"}
    _print_speeds("`detect` on an array", speeds, "batched Silero")


def speakers(data: Path, _: Path) -> None:
    audio = np.stack(
        [soundfile.read(path, dtype="float32", frames=600 * RATE)[0] for path in media.tracks(data, 4, 3600)]
    )
    speeds = {"Silero on each track": _speeds(lambda tracks: list(map(SILERO, tracks)), audio, slow=True)}
    for method in SPEAKER_METHODS:
        call = partial(talkspurt.detect_speakers, sample_rate=RATE, method=method)
        speeds[f"`{method}`"] = _speeds(call, audio, slow=method != "network")
    _print_speeds("`detect_speakers` on four tracks in an array", speeds, "Silero on each track")


def labels(data: Path, folder: Path) -> None:
    found = talkspurt.detect(media.recording(data, 10800))

    def write_and_read(format: str) -> None:
        found.write(folder / "labels", format=format)
        talkspurt.read(folder / "labels", format=format)

    work = {f"Write and read {name}": partial(write_and_read, name) for name in FORMATS} | {
        "`resegment`": found.resegment,
        "`score`": partial(talkspurt.score, found, found.resegment(pad=0.1)),
        "`statistics`": found.statistics,
        "`clip_timestamps`": found.clip_timestamps,
    }
    print_table(
        [f"{len(found.segments):,} segments in 3 h", "ms"],
        ([name, 1000 * fastest(call, 3)] for name, call in work.items()),
    )


PARTS = {
    part.__name__: part for part in (calls, speakers, labels, files, commands, tracks, transcripts, folders, corpus)
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("parts", nargs="*", default=list(PARTS), help=f"some of {', '.join(PARTS)}")
    options = parser.parse_args()
    if unknown := set(options.parts) - set(PARTS):
        parser.error(f"no such part: {', '.join(sorted(unknown))}")
    for name in options.parts:
        started = time.perf_counter()
        with on_cores(1), TemporaryDirectory() as folder:
            PARTS[name](options.data, Path(folder))
        print(f"\n({name} took {time.perf_counter() - started:.0f} s)", file=sys.stderr)


if __name__ == "__main__":
    main()
