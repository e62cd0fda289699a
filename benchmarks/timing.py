"""The time of a call, and the time and memory of a whole command."""

import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import NamedTuple

TALKSPURT = Path(sys.executable).with_name("talkspurt")
SCRIPT = sys.executable, "-m", "benchmarks.scripts"
# A child's peak memory starts at its parent's, so a small process stands in between.
_MEASURE = """
import resource, subprocess, sys, time
started = time.perf_counter()
if (done := subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)).returncode:
    sys.exit(done.stderr)
print(time.perf_counter() - started, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * 1024 / 1e6)
"""


class Cost(NamedTuple):
    seconds: float
    megabytes: float  # of the largest process

    def __str__(self) -> str:
        return f"{self.seconds:.2f} s, {self.megabytes:.0f} MB"


@cache
def _all_cores() -> list[int]:
    """Those that the process had before it was first kept to fewer."""
    return sorted(os.sched_getaffinity(0))


@contextmanager
def on_cores(count: int) -> Iterator[None]:
    """Keep this process, and those that it starts, to so many cores."""
    before = os.sched_getaffinity(0)
    os.sched_setaffinity(0, _all_cores()[-count:])
    try:
        yield
    finally:
        os.sched_setaffinity(0, before)


def fastest(call: Callable[[], object], repeats: int, *, warm: bool = False) -> float:
    """Seconds of the best of so many calls. One more loads the models first, unless they are `warm`."""
    if not warm:
        call()
    times = []
    for _ in range(repeats):
        started = time.perf_counter()
        call()
        times.append(time.perf_counter() - started)
    return min(times)


def command(*arguments: object, repeats: int = 1, stdin: Path | None = None) -> Cost:
    call, runs = [sys.executable, "-c", _MEASURE, *map(str, arguments)], []
    for _ in range(repeats):
        with open(stdin or "/dev/null", "rb") as given:
            runs.append(Cost(*map(float, subprocess.check_output(call, stdin=given).split())))
    return min(runs)
