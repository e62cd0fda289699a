"""talkspurt report."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import talkspurt
from talkspurt.cli import options, terminal
from talkspurt.support.files import check_destination, write_atomically


def report(
    audio: Annotated[
        list[Path], Argument(help="One recording, one file per microphone, or a JSON result.", readable=False)
    ],
    output: Annotated[Path, Option("--output", "-o", help="The HTML page to write.")],
    labels: options.Labels = None,
    reference: Annotated[
        Path | None, Option(help="True labels; errors are marked against them.", readable=False)
    ] = None,
    statistics: Annotated[Path | None, Option(help="Also save each speaker's statistics in this JSON file.")] = None,
    multitrack: Annotated[bool, Option("--multitrack", help="Take one file's channels as microphones.")] = False,
    speakers: options.Speakers = None,
    names: options.Names = None,
    sound: Annotated[bool, Option(help="Put the audio in the page, so that it plays.")] = True,
    threads: options.Threads = None,
) -> None:
    """Write a page to look at and listen to, with turn statistics."""
    if statistics is not None:
        check_destination(statistics, [*audio, labels, reference, output])
    with terminal.progress_bar():
        activity = talkspurt.report(
            audio,
            output,
            labels=labels,
            reference=reference,
            multitrack=multitrack,
            speakers=speakers,
            names=options.split_names(names),
            sound=sound,
            threads=threads,
        )
    if statistics is not None:
        rows = [
            {"name": name, **asdict(own), "median_gap": own.median_gap} for name, own in activity.statistics().items()
        ]
        write_atomically(statistics, json.dumps(rows, indent=2).encode() + b"\n")
    terminal.inform(f"Report written to {output}")
