"""talkspurt transcribe."""

import os
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import talkspurt
from talkspurt.cli import folders, options, results, terminal
from talkspurt.results import formats
from talkspurt.speakers.methods import NETWORK_RULES


@options.rule_options(NETWORK_RULES, "threshold")
def transcribe(
    audio: Annotated[
        list[Path],
        Argument(
            help="One file per microphone, one with all tracks, one mixed track, a JSON result, or folders of them.",
            readable=False,
        ),
    ],
    output: options.Output = None,
    format: options.Format = None,
    model: Annotated[
        str, Option(help="A Whisper size such as base or large-v3, a name on the Hugging Face Hub, or a folder.")
    ] = "small",
    language: Annotated[str | None, Option(help="Its code, such as en. By default it is found.")] = None,
    labels: options.Labels = None,
    tiers: options.Tiers = None,
    speakers: options.Speakers = None,
    names: options.Names = None,
    align: options.Align = True,
    multitrack: Annotated[
        bool | None,
        Option(
            "--multitrack/--mixed",
            help="Each file is a conversation, with a channel per microphone or as a mix. By default that is found.",
        ),
    ] = None,
    each: Annotated[bool, Option("--each", help="Each file is a recording of its own.")] = False,
    device: Annotated[str, Option(help="cpu, or cuda to run Whisper on an NVIDIA card.")] = "cpu",
    salvage: options.Salvage = False,
    threads: options.Threads = None,
    jobs: options.Jobs = None,
    scheduler: options.Scheduler = None,
    overwrite: options.Overwrite = False,
    **rules: float | None,
) -> None:
    """Write down who said what, with Whisper on each talker's own voice."""
    settings = options.passed_on(locals(), "format each jobs scheduler overwrite")
    into_folder = folders.is_folder(output, None if any(map(os.path.isdir, audio)) else format) or scheduler is not None
    if into_folder or not (tracks := folders.one_conversation(audio, each or multitrack is not None)):
        settings |= {"format": format or "json", "each": each}
        settings |= {"jobs": jobs, "scheduler": scheduler, "overwrite": overwrite}
        folders.run(talkspurt.transcribe_files, audio, output, "transcript", **settings)
    format = "text" if output is None and format is None else format
    formats.for_transcript(output or "", format)
    results.check_destinations(output, format, None, [*tracks, labels])
    with terminal.progress_bar():
        talk = talkspurt.transcribe(tracks, **settings)
    if output is None:
        results.deliver(talk, None, format)
    else:
        talk.write(output, format=format)
        terminal.inform(f"{terminal.counted(len(talk.lines), 'line')} written to {output}")
    if not talk.lines:
        terminal.inform("No words were heard")
