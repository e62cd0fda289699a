"""The parts of `benchmarks.speed` that time jobs on many files, on one core and on two."""

import shutil
from collections.abc import Iterator
from pathlib import Path

from benchmarks import media
from benchmarks.tables import print_table
from benchmarks.timing import SCRIPT, TALKSPURT, command, on_cores


def _runs(job: str, inputs: Path, output: Path) -> tuple[float, float, float]:
    """Seconds on one core, on two, and for a rerun that finds all finished."""
    times = []
    for cores in (1, 2):
        shutil.rmtree(output, ignore_errors=True)
        with on_cores(cores):
            times.append(command(TALKSPURT, job, inputs, "-o", output).seconds)
    return times[0], times[1], command(TALKSPURT, job, inputs, "-o", output).seconds


def folders(data: Path, folder: Path) -> None:
    def rows() -> Iterator[list]:
        for job, count in media.CONVERSATIONS.items():
            one, two, again = _runs(job, media.conversations(data, count), folder / "output")
            yield [f"`{job}`", f"{2 * count:,}", one, two, f"{one / two:.2f}", again]

    title = f"Pairs of files of {media.CONVERSATION} s"
    print_table([title, "Files", "One core, s", "Two cores, s", "Gain", "A rerun, s"], rows())


def corpus(data: Path, folder: Path) -> None:
    one, two, again = _runs("detect", clips := media.clips(data), folder / "results")
    with on_cores(2):
        theirs = command(*SCRIPT, "corpus", clips, 2).seconds
    rows = [
        ["One core", one, ""],
        ["Two cores", two, f"{one / two:.2f} times one core"],
        ["Silero in two processes", theirs, f"{theirs / two:.2f} times as long"],
        ["A rerun, all finished", again, ""],
    ]
    print_table([f"{media.CLIPS:,} files of 5 s", "Seconds", ""], rows)
