"""What the commands show: tables, timelines, messages and progress."""

import logging
import shutil
import sys
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING, Any

from talkspurt.support import progress
from talkspurt.support.timecode import timecode

if TYPE_CHECKING:
    from talkspurt.activity import Activity

_PATIENCE = 0.5  # seconds of work before a progress bar is worth showing


def printable(text: object) -> str:
    """One line in which a file's name or a label cannot send commands to the terminal."""
    return "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in str(text))


def say(line: str = "") -> None:
    """Print a line, with escapes for what the terminal's encoding lacks."""
    encoding = sys.stdout.encoding
    print(line.encode(encoding, "backslashreplace").decode(encoding))


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'s' * (count != 1)}"


def inform(message: str) -> None:
    print(printable(message), file=sys.stderr)


def complain(error: object) -> None:
    print(f"talkspurt: {printable(error)}", file=sys.stderr)


@contextmanager
def quiet(wanted: bool) -> Iterator[None]:
    """If `wanted`, show only the library's warnings inside the block."""
    log = logging.getLogger("talkspurt")
    level = log.level
    log.setLevel(logging.WARNING if wanted else level)
    try:
        yield
    finally:
        log.setLevel(level)


def print_table(rows: Sequence[Sequence[object]], *, text_columns: Sequence[int] = (0,)) -> None:
    """Aligned columns: text to the left, and figures to the right."""
    cells = [[printable(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for row in cells:
        aligned = (
            cell.ljust(width) if column in text_columns else cell.rjust(width)
            for column, (cell, width) in enumerate(zip(row, widths, strict=True))
        )
        say("  ".join(aligned).rstrip())


def timeline_width() -> int:
    return max(min(shutil.get_terminal_size().columns, 120) - 14, 20)


def draw(label: str, heights: Iterable[float]) -> None:
    """One row of bars, each from 0 to 1."""
    bars = " ▁▂▃▄▅▆▇█" if "utf" in sys.stdout.encoding.lower() else " ...:::##"
    say(f"{printable(label)[:11]:>11} |{''.join(bars[round(8 * height)] for height in heights)}|")


def draw_speakers(activity: "Activity") -> None:
    """A timeline for each speaker, over a time axis."""
    import numpy as np

    width = timeline_width()
    edges = np.linspace(0, activity.duration, width + 1)
    for speaker, spans in activity.spans().items():
        spoken = np.cumsum(np.diff(spans, prepend=spans[:, :1]))
        so_far = np.interp(edges, spans.ravel(), spoken) if spans.size else 0 * edges
        draw(speaker, np.diff(so_far) / edges[1])
    say(f"{'':12}{timecode(0)}{timecode(activity.duration):>{width + 2 - len(timecode(0))}}")


@contextmanager
def progress_bar() -> Iterator[None]:
    """Show the library's progress on standard error, if that is a terminal and the work takes a while."""
    if not sys.stderr.isatty():
        yield
        return
    due, bar = time.monotonic() + _PATIENCE, None

    def show(stage: str, done: float, total: float) -> None:
        nonlocal due, bar
        if time.monotonic() >= due:
            due = time.monotonic() + 0.1
            bar = bar or cleanup.enter_context(_rich_bar())
            bar.reset(bar.task_ids[0], description=printable(stage), completed=done, total=max(total, done))

    with ExitStack() as cleanup, progress.listening(show):
        yield


def _rich_bar() -> Any:
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn

    columns = TextColumn("{task.description}", markup=False), BarColumn(), TaskProgressColumn()
    bar = Progress(*columns, console=Console(stderr=True), transient=True, auto_refresh=False, redirect_stdout=False)
    bar.add_task("")
    return bar
