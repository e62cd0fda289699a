"""Where a command's result goes: a file, one format on standard output, or a table."""

import os
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from talkspurt.cli import terminal
from talkspurt.results import formats
from talkspurt.support.files import check_destination
from talkspurt.support.timecode import timecode

if TYPE_CHECKING:
    from talkspurt.activity import Activity

_ROWS = 20  # segments in a table; files and --format hold them all


def check_destinations(
    output: Path | None,
    format: str | None,
    plot: Path | None,
    inputs: Sequence[Path | None],
    statistics: Path | None = None,
) -> None:
    """Refuse now what would otherwise fail, or do harm, after all the work."""
    if output is not None or format is not None:
        formats.choose(output or "", format)
    if output is not None:
        check_destination(output, inputs)
    if plot is not None:
        from talkspurt.views.plot import check_picture

        check_picture(plot)
        check_destination(plot, [*inputs, output])
    if statistics is not None:
        from talkspurt.views.statistics import check_table

        check_table(statistics, [*inputs, output, plot])


def deliver(
    activity: "Activity", output: Path | None, format: str | None, plot: Path | None = None, salvage: bool = False
) -> bool:
    """Write the result to `output`, or else print it in `format`. False if neither is given."""
    if output is not None:
        activity.write(output, format=format)
        terminal.inform(f"{terminal.counted(len(activity.segments), 'segment')} written to {output}")
    elif format is not None:
        sys.stdout.buffer.write(formats.choose("", format).render(activity.result, os.getcwd()))
        sys.stdout.flush()
    if plot is not None:
        with terminal.progress_bar():
            activity.plot(plot, salvage=salvage)
    return output is not None or format is not None


def print_segments(activity: "Activity", rows: int = _ROWS) -> None:
    """The first segments, and each speaker's total."""
    segments = activity.segments
    if segments:
        shown = [(timecode(start), timecode(end), f"{end - start:.2f}", who) for start, end, who in segments[:rows]]
        terminal.print_table([("start", "end", "seconds", "speaker"), *shown], text_columns=[3])
        if len(segments) > rows:
            terminal.say(f"... and {len(segments) - rows} more; -o or --format gives them all")
        terminal.say()
    for speaker in activity.speakers:
        lengths = [end - start for start, end, who in segments if who == speaker]
        terminal.say(
            f"{terminal.printable(speaker)}: {timecode(sum(lengths))} of {timecode(activity.duration)} "
            f"({sum(lengths) / activity.duration:.0%}) in {terminal.counted(len(lengths), 'segment')}"
        )
    if not activity.speakers:
        terminal.say(f"Nobody speaks in {timecode(activity.duration)}.")
