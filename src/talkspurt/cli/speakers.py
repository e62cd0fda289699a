"""talkspurt speakers."""

import os
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import talkspurt
from talkspurt.cli import folders, options, results, terminal
from talkspurt.speakers.methods import NETWORK_RULES, NICA_RULES, SPEAKER_METHODS


@options.rule_options(NETWORK_RULES, NICA=NICA_RULES)
def speakers(
    audio: Annotated[
        list[Path],
        Argument(
            help="One file per microphone, one file with all tracks, or folders of conversations.", readable=False
        ),
    ],
    output: options.Output = None,
    format: options.Format = None,
    plot: options.Plot = None,
    method: Annotated[str, Option(help=f"One of {', '.join(SPEAKER_METHODS)}.")] = "network",
    speakers: options.Speakers = None,
    names: options.Names = None,
    align: options.Align = True,
    multitrack: options.Multitrack = False,
    statistics: options.Statistics = None,
    salvage: options.Salvage = False,
    threads: options.Threads = None,
    jobs: options.Jobs = None,
    scheduler: options.Scheduler = None,
    overwrite: options.Overwrite = False,
    **rules: float | None,
) -> None:
    """Find who speaks when, from several microphones."""
    settings = options.passed_on(locals(), "format plot multitrack statistics jobs scheduler overwrite")
    into_folder = folders.is_folder(output, None if any(map(os.path.isdir, audio)) else format) or scheduler is not None
    if into_folder or not (tracks := folders.one_conversation(audio, multitrack)):
        folders.refuse(plot=plot)
        settings |= {"format": format or "json", "multitrack": multitrack, "statistics": statistics}
        settings |= {"jobs": jobs, "scheduler": scheduler, "overwrite": overwrite}
        folders.run(talkspurt.speakers_files, audio, output, "result", **settings)
    results.check_destinations(output, format, plot, tracks, statistics)
    shown = output is None and format is None
    with terminal.progress_bar(), terminal.quiet(shown):  # the table below says how the tracks were aligned
        activity = talkspurt.detect_speakers(tracks, **settings)
    if statistics is not None:
        talkspurt.statistics(activity, statistics)
    if not results.deliver(activity, output, format, plot, salvage):
        _show(activity, align)


def _show(activity: "talkspurt.Activity", aligned: bool) -> None:
    from talkspurt.recording.clocks import describe

    results.print_segments(activity)
    terminal.say()
    terminal.draw_speakers(activity)
    if aligned and len(activity.result.sources.recorders()) > 1:
        terminal.say()
        terminal.print_table([(each.name, describe(each.alignment)) for each in activity.tracks], text_columns=[0, 1])
