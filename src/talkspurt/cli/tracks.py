"""talkspurt gate and separate."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

from typer import Option

import talkspurt
from talkspurt.cli import folders, options, terminal
from talkspurt.editing import defaults
from talkspurt.speakers.methods import NETWORK_RULES


@options.rule_options(NETWORK_RULES, "threshold")
def gate(
    audio: options.Tracks,
    output: Annotated[Path, Option("--output", "-o", help="The folder for the gated tracks.")],
    labels: options.Labels = None,
    tiers: options.Tiers = None,
    depth: Annotated[float, Option(help="Decibels to turn down by; inf mutes.")] = defaults.GATE_DEPTH_DB,
    fade: Annotated[float, Option(help="Seconds that a track takes to open or close.")] = defaults.GATE_FADE,
    pad: Annotated[
        float, Option(help="Seconds left open around speech, while nobody else speaks.")
    ] = defaults.GATE_PAD,
    max_pause: options.MaxPause = None,
    mix: options.Mix = False,
    loudness: options.Loudness = None,
    suffix: options.Suffix = None,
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
    """Turn each track down wherever its own talker is silent."""
    _run(talkspurt.gate, talkspurt.gate_files, audio, output, **options.passed_on(locals(), ""))


@options.rule_options(NETWORK_RULES, "threshold")
def separate(
    audio: options.Tracks,
    output: Annotated[Path, Option("--output", "-o", help="The folder for the talkers' files.")],
    labels: options.Labels = None,
    tiers: options.Tiers = None,
    max_pause: options.MaxPause = None,
    mix: options.Mix = False,
    loudness: options.Loudness = None,
    suffix: options.Suffix = None,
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
    """Write each talker's voice with the others cancelled, also during overlap."""
    _run(talkspurt.separate, talkspurt.separate_files, audio, output, **options.passed_on(locals(), ""))


def _run(
    one: Callable[..., list[Path]],
    many: Callable[..., "talkspurt.Outcome"],
    audio: list[Path],
    output: Path,
    *,
    multitrack: bool,
    jobs: int | None,
    scheduler: str | None,
    **settings: Any,
) -> None:
    if folders.several_conversations(audio, multitrack) or scheduler is not None:
        folders.run(
            many, audio, output, "conversation", multitrack=multitrack, jobs=jobs, scheduler=scheduler, **settings
        )
    with terminal.progress_bar():
        files = one(audio, output, **settings)
    terminal.inform(f"{', '.join(file.name for file in files)} written to {output}")
