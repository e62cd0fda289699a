"""talkspurt report."""

import os
import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import talkspurt
from talkspurt.cli import folders, options, results, terminal


def report(
    audio: Annotated[
        list[Path], Argument(help="One recording, one file per microphone, a JSON result, or folders.", readable=False)
    ],
    output: Annotated[Path, Option("--output", "-o", help="The HTML page to write; for many, a folder.")],
    labels: options.Labels = None,
    tiers: options.Tiers = None,
    reference: Annotated[
        Path | None, Option(help="True labels; errors are marked against them.", readable=False)
    ] = None,
    reference_tiers: Annotated[
        list[str] | None,
        Option(help="The tiers or speakers to read from the reference. Without --labels, --tiers does."),
    ] = None,
    statistics: options.Statistics = None,
    multitrack: options.Multitrack = False,
    each: Annotated[bool, Option("--each", help="Give each file a page of its own, as one microphone.")] = False,
    speakers: options.Speakers = None,
    names: options.Names = None,
    align: options.Align = True,
    sound: Annotated[bool, Option(help="Put the audio in the page, so that it plays.")] = True,
    salvage: options.Salvage = False,
    threads: options.Threads = None,
    jobs: options.Jobs = None,
    scheduler: options.Scheduler = None,
    overwrite: options.Overwrite = False,
) -> None:
    """Write a page to look at and listen to, with the transcript and turn statistics."""
    settings = options.passed_on(locals(), "statistics each jobs scheduler overwrite")
    settings["reference_tiers"] = options.split_names(reference_tiers)
    many = (
        each
        or scheduler is not None
        or (folders.is_folder(output) and folders.several_conversations(audio, multitrack))
    )
    if many or os.path.isdir(output) or not (tracks := folders.one_conversation(audio, multitrack)):
        settings |= {"each": each, "statistics": statistics}
        settings |= {"jobs": jobs, "scheduler": scheduler, "overwrite": overwrite}
        folders.run(talkspurt.report_files, audio, output, "page", **settings)
    results.check_destinations(None, None, None, [*tracks, labels, reference, output], statistics)
    with terminal.progress_bar():
        activity = talkspurt.report(tracks, output, **settings)
    if statistics is not None:
        talkspurt.statistics(activity, statistics)
    terminal.inform(f"Report written to {output}")


def statistics(
    labels: Annotated[list[Path], Argument(help="Label files, or folders of them.", readable=False)],
    output: Annotated[
        Path | None, Option("--output", "-o", help="A CSV or JSON file. By default, CSV is printed.")
    ] = None,
    tiers: options.Tiers = None,
) -> None:
    """Make one table of turn statistics from label files."""
    from talkspurt.views.statistics import as_csv

    rows = talkspurt.statistics(labels, output, tiers=options.split_names(tiers))
    if output is None:
        sys.stdout.buffer.write(as_csv(rows).encode())
    else:
        terminal.inform(f"{terminal.counted(len(rows), 'row')} written to {output}")
