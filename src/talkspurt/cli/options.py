"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Option

from talkspurt.labels.rules import SegmentRules
from talkspurt.results.formats import FORMATS

_USUAL = SegmentRules()


def _rule(text: str, usual: object) -> object:
    return Option(help=f"{text} The default depends on the method; for detect it is {usual}.")


Output = Annotated[Path | None, Option("--output", "-o", help="Write the result here; the suffix picks the format.")]
Format = Annotated[str | None, Option(help=f"One of {', '.join(FORMATS)}. Without -o it goes to standard output.")]
Plot = Annotated[Path | None, Option(help="Also draw the result into this PNG, SVG or PDF file.")]
Labels = Annotated[Path | None, Option(help="A corrected label file, in place of detection.", readable=False)]
Suffix = Annotated[str | None, Option(help="The audio format, such as .flac or .mp3. By default it is lossless.")]
Speakers = Annotated[int | None, Option(help="How many people speak. By default it is found.")]
Names = Annotated[list[str] | None, Option(help="Names separated by commas: one per track, or one per speaker.")]
Align = Annotated[bool, Option(help="Find the offset and drift between separate files.")]
Threads = Annotated[int | None, Option(help="The most cores for one recording. By default, up to four.")]
Threshold = Annotated[float | None, _rule("Probability at which a segment opens.", _USUAL.threshold)]
Hysteresis = Annotated[float | None, _rule("How far below the threshold it closes.", _USUAL.hysteresis)]
MinSpeech = Annotated[float | None, _rule("Drop segments shorter than this, in seconds.", _USUAL.min_speech)]
MinSilence = Annotated[float | None, _rule("Bridge pauses shorter than this, in seconds.", _USUAL.min_silence)]
Pad = Annotated[float | None, _rule("Seconds added on each side.", _USUAL.pad)]
MaxSpeech = Annotated[float | None, _rule("Split longer segments at their deepest pause.", "no limit")]


def split_names(names: list[str] | None) -> list[str] | None:
    return ",".join(names).split(",") if names else None
