"""Praat's TextGrid: an interval tier for each speaker."""

import re
from pathlib import Path

from talkspurt.labels.segments import Labels
from talkspurt.results.formats import fields, tiers
from talkspurt.results.formats.choice import Choice
from talkspurt.results.formats.tiers import Tier
from talkspurt.support.errors import FormatError

# To Praat, a file is its quoted strings and free-standing numbers; all else, and what follows a "!", is comment.
_VALUE = re.compile(r'"[^"]*(?:""[^"]*)*"|!.*|\[\s*\d*\s*\]|(?<![^\s=])[-+.\d]\S*|"')
# Praat ends these lines with a space, and neither it nor the libraries write 0 beside six decimals.
_OUR_HEAD = re.compile(r"\nxmin = 0\nxmax = \d+\.\d{6}\ntiers\? <exists>\n")


def write_textgrid(labels: Labels) -> str:
    found = tiers.of_labels(labels)
    end = max(labels.duration, 0.001, *(own[-1][1] for own in found.values() if own))
    extent = f"xmin = 0\nxmax = {end:.6f}\n"
    parts = [f'File type = "ooTextFile"\nObject class = "TextGrid"\n\n{extent}tiers? <exists>\n']
    parts.append(f"size = {len(found)}\nitem []:\n")
    for number, (speaker, own) in enumerate(found.items(), 1):
        edges = [f"{time:.6f}" for time in (0, *(time for each in own for time in each[:2]), end)]
        texts = [text for each in own for text in ('""', _quoted(each[2]))] + ['""']
        intervals = [each for each in zip(edges, edges[1:], texts, strict=False) if each[0] != each[1]]
        head = f'class = "IntervalTier"\nname = {_quoted(speaker)}\n{extent}intervals: size = {len(intervals)}\n'
        parts.append(f"    item [{number}]:\n" + "".join(f"        {line}" for line in head.splitlines(True)))
        parts += (
            f"        intervals [{index}]:\n            xmin = {start}\n            xmax = {stop}\n"
            f"            text = {text}\n"
            for index, (start, stop, text) in enumerate(intervals, 1)
        )
    return "".join(parts)


def _quoted(text: str) -> str:
    return '"' + text.replace('"', '""') + '"'


def read_textgrid(text: str, path: Path, choice: Choice) -> list[Labels]:
    """The long and the short form have the same values in the same order."""
    values, ours = _Values(text), bool(_OUR_HEAD.search(text, 0, 200))
    try:
        if not values.text().startswith("ooTextFile") or values.text() != "TextGrid":
            raise FormatError("not a TextGrid in text form")
        _, duration = values.span()
        found = [_read_tier(values, ours) for _ in range(values.count())]
        values.finish()
    except FormatError as error:
        raise FormatError(f"line {values.line}: {error}") from None
    if all(tier.objection for tier in found):
        raise FormatError("has no interval tier")
    return [tiers.to_labels(found, path.stem, choice, duration)]


def _read_tier(values: "_Values", ours: bool) -> Tier:
    if (kind := values.text()) not in ("IntervalTier", "TextTier"):
        raise FormatError(f"expected a tier, not {kind[:30]!r}")
    name, _, size = fields.plain(values.text()), values.span(), values.count()
    if kind == "TextTier":
        for _ in range(size):
            values.time(), values.text()
        return Tier(name, [], objection="points")
    intervals = ((*values.span(), values.text()) for _ in range(size))
    return Tier(name, [each for each in intervals if each[2]], ours=ours)


class _Values:
    """A TextGrid's values, one after the other."""

    def __init__(self, text: str) -> None:
        self._text, self._place = text, 0
        self._values = (match for match in _VALUE.finditer(text) if match[0][0] not in "![")

    @property
    def line(self) -> int:
        """That of the value that was taken last."""
        return self._text.count("\n", 0, self._place) + 1

    def text(self) -> str:
        return self._take(quoted=True)[1:-1].replace('""', '"').strip()

    def time(self) -> float:
        return fields.seconds(self._take(quoted=False))

    def span(self) -> tuple[float, float]:
        return fields.entry(self.time(), self.time(), "")[:2]

    def count(self) -> int:
        return int(self.time())

    def finish(self) -> None:
        if extra := next(self._values, None):
            self._place = extra.start()
            raise FormatError("more follows than the sizes announce")

    def _take(self, *, quoted: bool) -> str:
        match = next(self._values, None)
        self._place = match.start() if match else len(self._text.rstrip())
        if match is None or match[0] == '"':
            raise FormatError("the file ends too soon")
        if match[0].startswith('"') != quoted:
            raise FormatError(f"expected {'a text in quotes' if quoted else 'a number'}, not {match[0][:30]!r}")
        return match[0]
