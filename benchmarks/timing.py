"""The time of a call, and the time and memory of a whole command."""

import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path

TALKSPURT = Path(sys.executable).with_name("talkspurt")
# A child's peak memory starts at its parent's, so a small process stands in between.
_MEASURE = """
import resource, subprocess, sys, time
started = time.perf_counter()
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
print(time.perf_counter() - started, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * 1024 / 1e6)
"""


def fastest(call: Callable[[], object], repeats: int) -> float:
    """Seconds of the best of so many calls, after one that loads the models."""
    times = []
    for _ in range(repeats + 1):
        started = time.perf_counter()
        call()
        times.append(time.perf_counter() - started)
    return min(times[1:])


def command(*arguments: object, repeats: int = 1, stdin: Path | None = None) -> tuple[float, float]:
    """Seconds, and megabytes of the largest process."""
    call, runs = [sys.executable, "-c", _MEASURE, *map(str, arguments)], []
    for _ in range(repeats):
        with open(stdin or "/dev/null", "rb") as given:
            runs.append(tuple(map(float, subprocess.check_output(call, stdin=given).split())))
    return min(runs)
