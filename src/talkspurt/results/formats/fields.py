"""What all label readers and writers share: checked times and names, and errors that give the line."""

import math
import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from typing import Any

import numpy as np

from talkspurt.labels.segments import SPEECH, Labels, Line, Segment
from talkspurt.support.errors import FormatError
from talkspurt.support.names import writable

Entry = tuple[float, float, str, str]  # a row, cue or interval: start, end, speaker, and text that may be empty
_NUMBER = re.compile(r"[+-]?(\d+([.,]\d*)?|[.,]\d+)(e[+-]?\d+)?", re.IGNORECASE)
_GROUPED = re.compile(r"(\d{1,3}(?:(?:,\d{3})+(?=\.)|(?:\.\d{3})+(?=,)|(?:[\xa0\u202f]\d{3})+))([.,]\d+)?")  # 1,234.5
_CLOCK = re.compile(r"(?:(\d+):)?(\d+):([0-5]\d(?:[.,]\d+)?)")
_LATEST = 1e11  # seconds; room for times that count from 1970


class Place:
    """A block that adds the place, and what stands there, to any FormatError."""

    def __init__(self, place: str, content: object) -> None:
        self._place, self._content = place, content

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, error: BaseException | None, trace: object) -> None:
        if isinstance(error, FormatError):
            raise FormatError(f"{self._place}: {error}: {str(self._content)[:120]!r}") from None


def numbered_lines(text: str) -> Iterator[tuple[str, str]]:
    """The place and content of each line that is not blank."""
    return ((f"line {number}", line) for number, line in enumerate(text.split("\n"), 1) if line.strip())


def is_number(text: str) -> bool:
    return _NUMBER.fullmatch(text) is not None


def seconds(value: object) -> float:
    """A time written as seconds, with a point or a decimal comma, or as [hours:]minutes:seconds."""
    if type(value) is float and 0 <= value < _LATEST:  # as JSON gives it
        return value
    text, time = str(value).strip(), math.inf
    if ":" in text and (clock := _CLOCK.fullmatch(text)):
        time = float(clock[1] or 0) * 3600 + float(clock[2]) * 60 + float(clock[3].replace(",", "."))
    elif is_number(text):
        time = float(text.replace(",", "."))
    elif grouped := _GROUPED.fullmatch(text):
        time = float(re.sub(r"\D", "", grouped[1]) + (grouped[2] or "").replace(",", "."))
    if not time < _LATEST:
        raise FormatError(f"{text[:30]!r} is not a time in seconds")
    if time < 0:
        raise FormatError(f"the time {text[:30]} is negative")
    return time


def plain(name: str) -> str:
    """A name without outer spaces, and with accents spelled one way: macOS spells them another."""
    return unicodedata.normalize("NFC", name.strip())


def text_of(item: dict[str, Any], *keys: str) -> str:
    """The first of these fields that a JSON object has, as text."""
    for key in keys:
        if (value := item.get(key)) is not None:
            if isinstance(value, list | dict):
                raise FormatError(f"{key} must be text")
            return str(value)
    return ""


@lru_cache(256)
def one_line(name: str) -> str:
    """A name for formats that cannot hold line breaks."""
    return plain(" ".join(writable(name).split()))


def check_distinct(labels: Labels, spelling: Callable[[str], str]) -> None:
    """Refuse to merge two speakers by writing their names alike."""
    if len(set(map(spelling, labels.speakers))) < len(labels.speakers):
        raise FormatError("two speakers' names differ only in spaces, which this format cannot hold")


def entry(start: float, end: float, speaker: str, text: str = "") -> Entry:
    """A checked entry; one without a speaker is plain speech."""
    if end < start:
        raise FormatError("the segment ends before it starts")
    return round(start, 6), round(end, 6), plain(speaker) or SPEECH, text.strip()


def labels(entries: Iterable[Entry], name: str, speakers: Iterable[str] = (), duration: float = 0) -> Labels:
    """Labels that last at least until the last one ends. Points in time are not speech."""
    kept = sorted(each for each in entries if each[1] > each[0])
    segments = [Segment(start, end, speaker) for start, end, speaker, _ in kept]
    everyone = tuple(dict.fromkeys([*map(plain, speakers), *(each.speaker for each in segments)]))
    lines = [Line(*each) for each in kept if each[3]]
    return Labels(segments, everyone, max([float(duration), *(each.end for each in segments)]), name, lines)


def milliseconds(labels: Labels) -> list[Entry]:
    """The segments as all writers store them: in whole milliseconds, and still inside the recording."""
    last = _last_millisecond(labels)
    return [(min(round(start, 3), last), min(round(end, 3), last), who, "") for start, end, who in labels.segments]


def spoken(labels: Labels) -> list[Entry]:
    """The lines that have text, in whole milliseconds. None is too short for a cue or an interval."""
    last, entries = _last_millisecond(labels), []
    for line in labels.lines:
        start, end = round(float(line.start), 3), round(float(line.end), 3)
        if text := writable(line.text).strip():
            end = min(end, last) if start < last else end
            entries.append((start, max(end, round(start + 0.001, 3)), line.speaker, text))
    return sorted(entries)


def with_text(labels: Labels) -> list[Entry]:
    """What a format with text holds: the lines, and the segments in which their speaker has no line."""
    if not (lines := spoken(labels)):
        return milliseconds(labels)
    spans: dict[str, list[tuple[float, float]]] = {}
    for start, end, speaker, _ in lines:
        spans.setdefault(speaker, []).append((start, end))
    times = {speaker: np.sort(np.transpose(own), axis=1).copy() for speaker, own in spans.items()}

    def has_line(start: float, end: float, speaker: str, _: str) -> bool:
        starts, ends = times.get(speaker, np.empty((2, 0)))
        return bool(starts.searchsorted(end) > ends.searchsorted(start, "right"))

    return sorted(lines + [each for each in milliseconds(labels) if not has_line(*each)])


def _last_millisecond(labels: Labels) -> float:
    return math.floor(labels.duration * 1000 + 1e-6) / 1000
