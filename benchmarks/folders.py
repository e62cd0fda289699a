"""Every job on 1,000 files, on one core and on two of an idle machine: python -m benchmarks.folders DATA [JOB ...]"""

import argparse
import os
import shutil
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks import media
from benchmarks.tables import print_table
from benchmarks.timing import TALKSPURT, command

FILES, SECONDS = 1000, 20
JOBS = ("detect", "split", "redact", "speakers", "gate", "report")


def rows(data: Path, jobs: list[str], output: Path) -> Iterator[list]:
    cores, inputs = sorted(os.sched_getaffinity(0)), media.conversations(data, FILES // 2, SECONDS)
    for job in jobs:
        times = []
        for count in (1, 2):
            os.sched_setaffinity(0, cores[-count:])
            shutil.rmtree(output, ignore_errors=True)
            times.append(command(TALKSPURT, job, inputs, "-o", output)[0])
        yield [f"`{job}`", *times, f"{times[0] / times[1]:.2f}", command(TALKSPURT, job, inputs, "-o", output)[0]]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("jobs", nargs="*", default=JOBS)
    options = parser.parse_args()
    with TemporaryDirectory() as folder:
        header = [f"{FILES:,} files of {SECONDS} s", "One core, s", "Two cores, s", "Gain", "A rerun, s"]
        print_table(header, rows(options.data, options.jobs, Path(folder, "output")))


if __name__ == "__main__":
    main()
