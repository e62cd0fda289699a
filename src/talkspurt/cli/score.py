"""talkspurt score."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Argument, Option

import talkspurt
from talkspurt import TalkspurtError
from talkspurt.cli import options, terminal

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
    tiers: Annotated[list[str] | None, Option(help="The reference's tiers or speakers, separated by commas.")] = None,
    result_tiers: Annotated[list[str] | None, Option(help="The same for the result.")] = None,
    format: Annotated[Literal["table", "json"], Option(help="JSON also gives the seconds.")] = "table",
) -> None:
    """Compare results with reference labels."""
    truths, guesses = _recordings(reference, tiers), _recordings(result, result_tiers)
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


def _recordings(path: Path, tiers: list[str] | None = None, *, uem: bool = False) -> dict[str, "Activity"]:
    """By name, as RTTM spells it."""
    from talkspurt.jobs.labels import recordings_in
    from talkspurt.results.formats import nist
    from talkspurt.results.result import Result

    found = recordings_in(path, reader=nist.read_uem if uem else None, tiers=options.split_names(tiers))
    return {nist.field(name): talkspurt.Activity.of(Result(labels)) for name, labels in found.items()}
