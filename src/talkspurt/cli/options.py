"""Options that several commands share."""

import math
import re
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from talkspurt.labels.rules import MEANINGS, Call, SegmentRules, takes_rules
from talkspurt.results.formats import FORMATS

Tracks = Annotated[
    list[Path],
    Argument(help="One file per microphone, one with all tracks, a JSON result, or folders of them.", readable=False),
]
Output = Annotated[Path | None, Option("--output", "-o", help="Write the result here; the suffix picks the format.")]
Format = Annotated[str | None, Option(help=f"One of {', '.join(FORMATS)}. Without -o it goes to standard output.")]
Plot = Annotated[Path | None, Option(help="Also draw the result into this PNG, SVG or PDF file.")]
Labels = Annotated[
    Path | None,
    Option(help="A corrected label file in place of detection; for many recordings, a folder.", readable=False),
]
Tiers = Annotated[list[str] | None, Option(help="The tiers or speakers to read from the labels, separated by commas.")]
Suffix = Annotated[str | None, Option(help="The audio format, such as .flac or .mp3. By default it is lossless.")]
Speakers = Annotated[int | None, Option(help="How many people speak. By default it is found.")]
Names = Annotated[list[str] | None, Option(help="Names separated by commas: one per track, or one per speaker.")]
Align = Annotated[bool, Option(help="Find the offset and drift between separate files.")]
Threads = Annotated[int | None, Option(help="The most cores for one recording. By default, up to four.")]
MaxPause = Annotated[float | None, Option(help="Shorten longer silences to so many seconds, on all tracks in step.")]
Mix = Annotated[bool, Option("--mix", help="Also write the sum of the tracks.")]
Loudness = Annotated[float | None, Option(help="Level the talkers in the mix to so many LUFS, such as -16.")]
Salvage = Annotated[bool, Option("--salvage", help="Read what is there of a damaged file, and list what is missing.")]
Multitrack = Annotated[bool, Option("--multitrack", help="Each file is a conversation, with a channel per microphone.")]
Statistics = Annotated[Path | None, Option(help="Also save each speaker's turn statistics in this CSV or JSON file.")]
Jobs = Annotated[int | None, Option(help="Processes for many recordings. By default, one for each core.")]
Scheduler = Annotated[str | None, Option(help="Run on the Dask cluster at this address.")]
Overwrite = Annotated[
    bool, Option("--overwrite", help="Also replace files that are yours, changed, or made from other input.")
]


def rule_options(usual: SegmentRules, *names: str, **others: SegmentRules) -> Callable[[Call], Call]:
    """Give a command the segment options. Their help shows the `usual` defaults, and those of `others` that differ."""

    def option(name: str) -> object:
        default, more = getattr(usual, name), {who: getattr(rules, name) for who, rules in others.items()}
        shown = ["no limit" if default == math.inf else f"{default:g}"]
        shown += [f"{value:g} for {who}" for who, value in more.items() if value != default]
        return Annotated[float | None, Option(help=f"{MEANINGS[name]}  [default: {'; '.join(shown)}]")]

    return takes_rules(*names, annotation=option)


def split_names(names: list[str] | None) -> list[str] | None:
    """An option that may be repeated, or hold several names separated by commas. `\\,` is a comma in a name."""
    parts = [part for each in names or () for part in re.split(r"(?<!\\),", each)]
    return [part.replace("\\,", ",") for part in parts] or None


def passed_on(arguments: dict[str, Any], own: str) -> dict[str, Any]:
    """A command's arguments as those of its Python call, but for the `own` ones, which are separated by spaces."""
    settings = {name: value for name, value in arguments.items() if name not in ("audio", "output", *own.split())}
    settings |= {name: split_names(settings[name]) for name in ("names", "tiers") if name in settings}
    rules = settings.pop("rules", {})
    return settings | rules
