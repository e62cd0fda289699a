"""Time and memory of `talkspurt separate`, detection included: python -m benchmarks.separation_speed DATA [ROW ...]

Times are CPU time. ILRMA is timed on one minute of two tracks, without reading, writing or starting Python.
"""

import argparse
import resource
import sys
import time
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import soundfile
import soxr

from benchmarks.separation_rivals import sources_of
from benchmarks.separation_scenes import CONDITIONS, SECONDS, simulated
from benchmarks.tables import print_table
from benchmarks.timing import command
from talkspurt.audio.spectra import RATE
from talkspurt.maths.stft import Stft
from training.corpus import load_corpus

FULL_RATE = 48_000
ROWS = [(2, 2, 1), (2, 2, 10), (4, 4, 60), (4, 32, 2)]  # talkers, tracks and minutes


def minute(data: Path, talkers: int, tracks: int) -> np.ndarray:
    condition = replace(CONDITIONS["Lapels, moving heads"], spare=tracks - talkers)
    return soxr.resample(simulated(load_corpus(data, "dev"), condition, talkers, 0).tracks.T, RATE, FULL_RATE).T


def ilrma_speed(data: Path) -> float:
    tracks, started = minute(data, 2, 2), time.process_time()
    sources_of("ILRMA", tracks, Stft(8192, 4))
    return SECONDS / (time.process_time() - started)


def row(data: Path, talkers: int, tracks: int, minutes: int) -> list:
    with TemporaryDirectory() as folder:
        files = [Path(folder, f"{number}.wav") for number in range(tracks)]
        for file, samples in zip(files, minute(data, talkers, tracks), strict=True):
            with soundfile.SoundFile(file, "w", FULL_RATE, 1) as out:
                for _ in range(minutes):
                    out.write(samples)
        started = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
        _, megabytes = command(sys.executable, "-m", "talkspurt", "separate", *files, "-o", Path(folder, "clean"))
        took = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - started
    return [f"{tracks} tracks, {talkers} talkers, {minutes} min", took, minutes * SECONDS / took, round(megabytes)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("rows", nargs="*", type=int, help="only these, counted from 1, and not ILRMA")
    options = parser.parse_args()
    chosen = [each for number, each in enumerate(ROWS, 1) if number in (options.rows or [number])]
    print_table(["48 kHz", "Seconds", "Times real time", "MB"], (row(options.data, *each) for each in chosen))
    if not options.rows:
        print(f"\nILRMA: {ilrma_speed(options.data):.1f} times real time")


if __name__ == "__main__":
    main()
