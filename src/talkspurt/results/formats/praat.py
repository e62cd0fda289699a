"""Praat's TextGrid: an interval tier for each speaker."""

import re
from collections.abc import Iterator
from pathlib import Path

from talkspurt.labels.segments import Labels
from talkspurt.results.formats import fields
from talkspurt.support.errors import FormatError

_SILENT = {"", "silent", "silence", "sil", "sp", "<sil>", "<p:>"}  # as Praat and the forced aligners mark pauses
# To Praat, a file is its quoted strings and free-standing numbers; all else, and what follows a "!", is comment.
_VALUE = re.compile(r'"[^"]*(?:""[^"]*)*"|!.*|\[\s*\d*\s*\]|(?<![^\s=])[-+.\d]\S*|"')


def write_textgrid(labels: Labels) -> str:
    tiers = fields.tiers(labels)
    end = max(labels.duration, 0.001)
    extent = f"xmin = 0\nxmax = {end:.6f}\n"
    parts = [f'File type = "ooTextFile"\nObject class = "TextGrid"\n\n{extent}tiers? <exists>\n']
    parts.append(f"size = {len(tiers)}\nitem []:\n")
    for number, (speaker, spans) in enumerate(tiers.items(), 1):
        name = '"' + speaker.replace('"', '""') + '"'
        edges = [f"{time:.6f}" for time in (0, *(time for span in spans for time in span), end)]
        texts = ['""', name] * len(spans) + ['""']
        intervals = [each for each in zip(edges, edges[1:], texts, strict=False) if each[0] != each[1]]
        head = f'class = "IntervalTier"\nname = {name}\n{extent}intervals: size = {len(intervals)}\n'
        parts.append(f"    item [{number}]:\n" + "".join(f"        {line}" for line in head.splitlines(True)))
        parts += (
            f"        intervals [{index}]:\n            xmin = {start}\n            xmax = {stop}\n"
            f"            text = {text}\n"
            for index, (start, stop, text) in enumerate(intervals, 1)
        )
    return "".join(parts)


def read_textgrid(text: str, path: Path) -> list[Labels]:
    from praatio.utilities.textgrid_io import parseTextgridStr

    short_form = "\n".join(_checked_values(text)) + "\n"
    try:
        grid = parseTextgridStr(short_form, includeEmptyIntervals=True)
    except (ValueError, IndexError) as error:
        raise FormatError(f"praatio cannot read it: {error}") from error
    tiers = [tier for tier in grid["tiers"] if tier["class"] == "IntervalTier"]
    if not tiers:
        raise FormatError("has no interval tier")
    segments = [
        fields.segment(float(start), float(end), tier["name"])
        for tier in tiers
        for start, end, label in tier["entries"]
        if label.lower() not in _SILENT or label == tier["name"] != ""
    ]
    return [fields.labels(segments, path.stem, filter(None, (tier["name"] for tier in tiers)), grid["xmax"])]


def _checked_values(text: str) -> Iterator[str]:
    """The lines of the same grid in the short form. praatio gives no line for a fault, and stops at it silently."""
    values = (match for match in _VALUE.finditer(text) if match[0][0] not in "![")
    place = 0

    def take(*, quoted: bool) -> str:
        nonlocal place
        match = next(values, None)
        place = match.start() if match else len(text.rstrip())
        if match is None or match[0] == '"':
            raise FormatError("the file ends too soon")
        if match[0].startswith('"') != quoted:
            raise FormatError(f"expected {'a text in quotes' if quoted else 'a number'}, not {match[0][:30]!r}")
        return match[0] if quoted else f"{fields.seconds(match[0]):.6f}"

    def span() -> tuple[str, str]:
        start, end = take(quoted=False), take(quoted=False)
        fields.segment(float(start), float(end), "")
        return start, end

    try:
        if not take(quoted=True).startswith('"ooTextFile') or take(quoted=True) != '"TextGrid"':
            raise FormatError("not a TextGrid in text form")
        yield from ('File type = "ooTextFile short"', '"TextGrid"', "", *span(), "<exists>")
        yield (tiers := take(quoted=False))
        for _ in range(int(float(tiers))):
            if (kind := take(quoted=True)) not in ('"IntervalTier"', '"TextTier"'):
                raise FormatError(f"expected a tier, not {kind[:30]!r}")
            yield from (kind, take(quoted=True), *span(), size := take(quoted=False))
            for _ in range(int(float(size))):
                yield from (*(span() if kind == '"IntervalTier"' else [take(quoted=False)]), take(quoted=True))
        if extra := next(values, None):
            place = extra.start()
            raise FormatError("more follows than the sizes announce")
    except FormatError as error:
        line = text.count("\n", 0, place) + 1
        raise FormatError(f"line {line}: {error}") from None
