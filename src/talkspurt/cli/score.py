"""talkspurt score."""

import json
import os
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Argument, Option

import talkspurt
from talkspurt import TalkspurtError
from talkspurt.cli import terminal
from talkspurt.results import formats
from talkspurt.support.files import visible_files

if TYPE_CHECKING:
    from talkspurt import Activity, Score

_RATES = {
    "miss_rate": "miss",
    "false_alarm_rate": "false alarm",
    "detection_error": "detection error",
    "dcf": "DCF",
    "der": "DER",
}


def score(
    reference: Annotated[Path, Argument(help="The true labels: a file or a folder.", readable=False)],
    result: Annotated[Path, Argument(help="The labels to judge: a file or a folder.", readable=False)],
    collar: Annotated[float, Option(help="Seconds left out around each reference boundary, half on each side.")] = 0.0,
    uem: Annotated[Path | None, Option(help="The regions to score: a UEM file or a folder of them.")] = None,
    format: Annotated[Literal["table", "json"], Option(help="JSON also gives the seconds.")] = "table",
) -> None:
    """Compare results with reference labels."""
    truths, guesses = _recordings(reference), _recordings(result)
    if len(truths) == len(guesses) == 1 and not (reference.is_dir() or result.is_dir()):
        guesses = dict(zip(truths, guesses.values(), strict=True))  # two files are meant for each other
    regions = None if uem is None else _recordings(uem, uem=True)
    for found, path in ((guesses, result), (regions, uem)):
        if found is not None and (missing := sorted(truths.keys() - found.keys())):
            raise TalkspurtError(f"{path}: has nothing for the recordings {', '.join(missing[:10])}")
    if extra := sorted(guesses.keys() - truths.keys()):
        terminal.complain(f"{reference}: has nothing for {', '.join(extra[:10])}, which are not scored")

    scores = {
        name: talkspurt.score(
            truth, guesses[name], collar=collar, uem=[span[:2] for span in regions[name].segments] if regions else None
        )
        for name, truth in sorted(truths.items())
    }
    total = sum(scores.values(), talkspurt.Score())
    if format == "json":
        each = {name: _figures(one) for name, one in scores.items()}
        print(json.dumps({"collar": collar, "total": _figures(total), "recordings": each}, indent=2))
        return
    rows = [*scores.items(), *[("total", total)] * (len(scores) > 1)]
    terminal.print_table(
        [
            ["recording", "speech, s", *_RATES.values()],
            *([name, f"{one.speech:.2f}", *(f"{getattr(one, rate):.2%}" for rate in _RATES)] for name, one in rows),
        ]
    )


def _figures(one: "Score") -> dict[str, object]:
    return {**{rate: getattr(one, rate) for rate in _RATES}, "seconds": asdict(one)}


def _recordings(path: Path, *, uem: bool = False) -> dict[str, "Activity"]:
    """Labels by recording. In a folder, a file that holds one recording is known by its path without the suffix."""
    from talkspurt.results.formats import nist

    suffixes = [".uem"] if uem else formats.SUFFIXES
    folder = os.path.isdir(path)
    recordings: dict[str, Activity] = {}
    for file in visible_files(path, suffixes, below=True) if folder else [path]:
        found = formats.read_recordings(file, nist.read_uem if uem else formats.choose(file, None).read)
        for labels in found:
            name = nist.field(
                file.relative_to(path).with_suffix("").as_posix() if folder and len(found) == 1 else labels.name
            )
            if recordings.setdefault(name, labels) is not labels:
                raise TalkspurtError(f"{file}: another file in the folder also has labels for {name}")
    return recordings
