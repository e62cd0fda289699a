"""talkspurt split and redact."""

import os
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import talkspurt
from talkspurt.cli import folders, options, results, terminal
from talkspurt.editing import defaults
from talkspurt.labels.rules import SegmentRules
from talkspurt.support.timecode import timecode

Recordings = Annotated[list[Path], Argument(help="Audio or video files, JSON results, or folders.", readable=False)]
_NO_PROMISE = "A voice may have been missed, so this is no promise of anonymity: listen to it."


@options.rule_options(SegmentRules(min_silence=defaults.SPLIT_PAUSE), "threshold", "min_speech", "min_silence")
def split(
    audio: Recordings,
    output: Annotated[Path, Option("--output", "-o", help="A folder; or an audio file's name, which implies --join.")],
    labels: options.Labels = None,
    tiers: options.Tiers = None,
    join: Annotated[bool, Option("--join", help="Write one file with the pauses removed.")] = False,
    suffix: options.Suffix = None,
    resample: Annotated[int | None, Option(help="The clips' rate in hertz. By default it is the source's.")] = None,
    mono: Annotated[bool, Option("--mono", help="Mix the channels down to one.")] = False,
    pad: Annotated[float, Option(help="Seconds kept on each side of the speech.")] = defaults.SPLIT_PAD,
    max_speech: Annotated[float, Option(help="The longest clip, in seconds.")] = defaults.SPLIT_LONGEST,
    salvage: options.Salvage = False,
    threads: options.Threads = None,
    jobs: options.Jobs = None,
    scheduler: options.Scheduler = None,
    overwrite: options.Overwrite = False,
    **rules: float | None,
) -> None:
    """Cut the speech into clips, or remove the pauses."""
    settings = options.passed_on(locals(), "jobs scheduler")
    tracks = labels is not None and os.path.isfile(labels)  # several files are then those of one recording
    if (len(audio) > 1 and not tracks) or os.path.isdir(audio[0]) or scheduler is not None:
        folders.run(talkspurt.split_files, audio, output, "recording", jobs=jobs, scheduler=scheduler, **settings)
    with terminal.progress_bar():
        clips = talkspurt.split(audio, output, **settings)
    files = terminal.counted(len({clip.file for clip in clips}), "file")
    seconds = timecode(sum(clip.end - clip.start for clip in clips))
    written = f"{seconds} of speech in {files}, with a manifest, written to {output}"
    terminal.inform(written if clips else "No speech was found, so the manifest is empty and there is no audio")


def redact(
    audio: Recordings,
    output: Annotated[
        Path, Option("--output", "-o", help="The audio file to write, whose suffix picks the format; or a folder.")
    ],
    labels: options.Labels = None,
    tiers: options.Tiers = None,
    removed: Annotated[Path | None, Option(help="Save the list of what was removed as this label file.")] = None,
    format: Annotated[
        str | None, Option(help="The list's format. Without --removed it goes to standard output.")
    ] = None,
    threshold: Annotated[float, Option(help="Remove from this probability of a voice.")] = defaults.REDACT_THRESHOLD,
    pad: Annotated[float, Option(help="Seconds removed on each side too.")] = defaults.REDACT_PAD,
    keep_above: Annotated[
        float | None, Option(help="Silence only what lies below so many hertz; 12000 keeps bat calls.")
    ] = None,
    keep_metadata: Annotated[bool, Option("--keep-metadata", help="Copy GUANO, BWF, iXML and comments.")] = False,
    suffix: Annotated[str | None, Option(help="The audio format in a folder. By default it is lossless.")] = None,
    salvage: options.Salvage = False,
    threads: options.Threads = None,
    jobs: options.Jobs = None,
    scheduler: options.Scheduler = None,
    overwrite: options.Overwrite = False,
) -> None:
    """Silence every voice, faint ones included. This promises no anonymity."""
    settings = options.passed_on(locals(), "removed format suffix jobs scheduler overwrite")
    if len(audio) > 1 or os.path.isdir(audio[0]) or folders.is_folder(output) or scheduler is not None:
        folders.refuse(removed=removed)
        terminal.inform(_NO_PROMISE)
        settings |= {"format": format or "csv", "suffix": suffix, "jobs": jobs, "scheduler": scheduler}
        folders.run(talkspurt.redact_files, audio, output, "recording", overwrite=overwrite, **settings)
    results.check_destinations(removed, format, None, [*audio, labels, output])
    with terminal.progress_bar():
        activity = talkspurt.redact(audio, output, **settings)
    if not results.deliver(activity, removed, format):
        results.print_segments(activity, rows=len(activity.segments))
    terminal.inform(f"Written to {output}. {_NO_PROMISE}")
