"""talkspurt timeline."""

import os
from itertools import chain
from pathlib import Path
from typing import Annotated

from typer import Option

import talkspurt
from talkspurt import TalkspurtError
from talkspurt.cli import folders, options, terminal
from talkspurt.editing import defaults
from talkspurt.editing.timeline import MIN_SHOT
from talkspurt.speakers.methods import NETWORK_RULES


@options.rule_options(NETWORK_RULES, "threshold")
def timeline(
    audio: options.Tracks,
    output: Annotated[
        Path, Option("--output", "-o", help="The project: .otio, .xml (Premiere), .fcpxml or .rpp; or a folder.")
    ],
    cameras: Annotated[
        list[str] | None, Option("--camera", metavar="NAME=FILE", help="A talker's video; once for each file.")
    ] = None,
    wide: Annotated[
        list[Path] | None,
        Option(help="A video of everybody, for crosstalk and those without a camera.", readable=False),
    ] = None,
    min_shot: Annotated[float, Option(help="The least length of a shot, in seconds.")] = MIN_SHOT,
    frame_rate: Annotated[
        str | None, Option(metavar="RATE", help="Such as 25 or 29.97. By default that of the videos, or else 30.")
    ] = None,
    format: Annotated[str | None, Option(help="otio, xml, fcpxml or rpp. In a folder it is otio by default.")] = None,
    labels: options.Labels = None,
    tiers: options.Tiers = None,
    pad: Annotated[float, Option(help="Seconds kept around speech, while nobody else speaks.")] = defaults.GATE_PAD,
    max_pause: options.MaxPause = None,
    speakers: options.Speakers = None,
    names: options.Names = None,
    align: options.Align = True,
    multitrack: options.Multitrack = False,
    salvage: options.Salvage = False,
    threads: options.Threads = None,
    jobs: options.Jobs = None,
    scheduler: options.Scheduler = None,
    overwrite: options.Overwrite = False,
    **rules: float | None,
) -> None:
    """Write a project for an editor: the tracks in sync and cut, and cameras that follow the talker."""
    settings = options.passed_on(locals(), "multitrack jobs scheduler overwrite")
    settings["cameras"] = by_name = _by_name(cameras or [])
    if folders.is_folder(output) or scheduler is not None:
        settings |= {"multitrack": multitrack, "jobs": jobs, "scheduler": scheduler, "overwrite": overwrite}
        folders.run(talkspurt.timeline_files, audio, output, "project", **settings)
    if (tracks := folders.one_conversation(audio, multitrack)) is None:
        raise TalkspurtError(f"{output}: each conversation gets a project of its own; name a folder for them with -o")
    # The cameras that lie in a folder of tracks are no tracks, unless they are all there is.
    videos = set(map(os.path.realpath, chain(*by_name.values(), map(str, wide or []))))
    microphones = [each for each in tracks if each in audio or os.path.realpath(each) not in videos]
    with terminal.progress_bar():
        talkspurt.timeline(microphones or tracks, output, **settings)
    terminal.inform(f"Written to {output}. It refers to the original files, so leave them where they are.")


def _by_name(cameras: list[str]) -> dict[str, list[str]]:
    found: dict[str, list[str]] = {}
    for each in cameras:
        name, file = _name_and_file(each)
        if not (name.strip() and file):
            raise TalkspurtError(f"--camera takes a talker's name and a file, as in ana=a.mp4, not {each!r}")
        found.setdefault(name.strip(), []).append(file)
    return found


def _name_and_file(camera: str) -> tuple[str, str]:
    """Either may hold an equals sign itself, so it is split at the first one that a file follows.

    A shell leaves a ~ after the sign as it is.
    """
    splits = [(camera[:at], os.path.expanduser(camera[at + 1 :])) for at, sign in enumerate(camera) if sign == "="]
    return next((each for each in splits if os.path.exists(each[1])), splits[0] if splits else (camera, ""))
