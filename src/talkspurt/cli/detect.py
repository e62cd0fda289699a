"""talkspurt detect."""

import os
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import talkspurt
from talkspurt.cli import folders, options, results, terminal
from talkspurt.labels.rules import SegmentRules
from talkspurt.speech.methods import SPEECH_METHODS


@options.rule_options(SegmentRules())
def detect(
    audio: Annotated[
        list[Path], Argument(help="Audio or video files, or folders of them; - is standard input.", readable=False)
    ],
    output: Annotated[
        Path | None, Option("--output", "-o", help="A file, whose suffix picks the format; for many inputs, a folder.")
    ] = None,
    format: options.Format = None,
    plot: options.Plot = None,
    method: Annotated[str | None, Option(help=f"One of {', '.join(SPEECH_METHODS)}; the first by default.")] = None,
    noise: Annotated[Path | None, Option(help="A speech-free sample of the noise.", readable=False)] = None,
    model: Annotated[Path | None, Option(help="A model from `talkspurt train`. Selects cnsc.", readable=False)] = None,
    viterbi: Annotated[
        bool, Option("--viterbi", help="Take the likeliest path, not posteriors. Selects cnsc.")
    ] = False,
    faint: Annotated[bool, Option("--faint", help="Count faint and distant voices too.")] = False,
    foreground: Annotated[bool, Option("--foreground", help="Count only the near talker.")] = False,
    stream: Annotated[int | None, Option(help="Hear only this audio stream, counted from 1.")] = None,
    channel: Annotated[int | None, Option(help="Hear only this channel, counted from 1.")] = None,
    salvage: options.Salvage = False,
    threads: options.Threads = None,
    jobs: options.Jobs = None,
    scheduler: options.Scheduler = None,
    overwrite: options.Overwrite = False,
    **rules: float | None,
) -> None:
    """Find when anyone speaks."""
    settings = options.passed_on(locals(), "format plot jobs scheduler overwrite")
    if len(audio) > 1 or os.path.isdir(audio[0]) or folders.is_folder(output, format) or scheduler is not None:
        folders.refuse(plot=plot)
        settings |= {"format": format or "json", "jobs": jobs, "scheduler": scheduler, "overwrite": overwrite}
        folders.run(talkspurt.detect_files, audio, output, "result", **settings)
    results.check_destinations(output, format, plot, [audio[0], noise, model])
    with terminal.progress_bar():
        activity = talkspurt.detect(audio[0], **settings)
    if not results.deliver(activity, output, format, plot, salvage):
        results.print_segments(activity)
