"""Picking some of a label file's tiers."""

from collections.abc import Sequence
from dataclasses import replace

from talkspurt.results.result import Result
from talkspurt.support.errors import FormatError


def picked(results: list[Result], tiers: Sequence[str]) -> list[Result]:
    """The results with only these speakers."""
    known = dict.fromkeys(speaker for result in results for speaker in result.labels.speakers)
    if unknown := [name for name in tiers if name not in known]:
        raise FormatError(f"has no tier {unknown[0]!r}, only {', '.join(known)}")
    return [
        replace(
            result,
            labels=replace(
                result.labels,
                segments=[each for each in result.labels.segments if each.speaker in tiers],
                speakers=tuple(each for each in result.labels.speakers if each in tiers),
                lines=[each for each in result.labels.lines if each.speaker in tiers],
            ),
        )
        for result in results
    ]
