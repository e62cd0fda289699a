"""What all label readers share: checked times, and errors that give the line."""

import math
import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from talkspurt.labels.segments import SPEECH, Labels, Segment
from talkspurt.support.errors import FormatError

_NUMBER = re.compile(r"[+-]?(\d+([.,]\d*)?|[.,]\d+)(e[+-]?\d+)?", re.IGNORECASE)
_CLOCK = re.compile(r"(?:(\d+):)?(\d+):([0-5]\d(?:[.,]\d+)?)")
_UNWRITABLE = re.compile("[\x00-\x1f\ufffe\uffff]")
_LATEST = 1e11  # seconds; room for times that count from 1970


@contextmanager
def located(place: str, content: object) -> Iterator[None]:
    """Add the place and what stands there to any FormatError."""
    try:
        yield
    except FormatError as error:
        raise FormatError(f"{place}: {error}: {str(content)[:120]!r}") from None


def numbered_lines(text: str) -> Iterator[tuple[str, str]]:
    """The place and content of each line that is not blank."""
    return ((f"line {number}", line) for number, line in enumerate(text.split("\n"), 1) if line.strip())


def seconds(value: object) -> float:
    """A time written as seconds, with a point or a decimal comma, or as [hours:]minutes:seconds."""
    text = str(value).strip()
    if clock := _CLOCK.fullmatch(text):
        return seconds(float(clock[1] or 0) * 3600 + float(clock[2]) * 60 + seconds(clock[3]))
    if not _NUMBER.fullmatch(text) or not (time := float(text.replace(",", "."))) < _LATEST:
        raise FormatError(f"{text[:30]!r} is not a time in seconds")
    if time < 0:
        raise FormatError(f"the time {text} is negative")
    return time


def plain(name: str) -> str:
    """A name without outer spaces, and with accents spelled one way: macOS spells them another."""
    return unicodedata.normalize("NFC", name.strip())


def one_line(name: str) -> str:
    """A name for formats that cannot hold line breaks or control characters."""
    return plain(" ".join(_UNWRITABLE.sub(" ", name).split()))


def check_distinct(labels: Labels, spelling: Callable[[str], str]) -> None:
    """Refuse to merge two speakers by writing their names alike."""
    if len(set(map(spelling, labels.speakers))) < len(labels.speakers):
        raise FormatError("two speakers' names differ only in spaces, which this format cannot hold")


def segment(start: float, end: float, speaker: str) -> Segment:
    """A checked segment; one without a speaker is plain speech."""
    if end < start:
        raise FormatError("the segment ends before it starts")
    return Segment(round(start, 6), round(end, 6), plain(speaker) or SPEECH)


def labels(segments: Iterable[Segment], name: str, speakers: Iterable[str] = (), duration: float = 0) -> Labels:
    """Labels that last at least until the last one ends. Points in time are not speech."""
    kept = sorted(each for each in segments if each.end > each.start)
    everyone = tuple(dict.fromkeys([*map(plain, speakers), *(each.speaker for each in kept)]))
    return Labels(kept, everyone, max([float(duration), *(each.end for each in kept)]), name)


def recordings(segments: dict[str, list[Segment]], path: Path) -> list[Labels]:
    """The labels of a file that names its recordings. An empty one stands for a silent recording."""
    return [labels(own, name) for name, own in (segments or {path.stem: []}).items()]


def tiers(labels: Labels) -> dict[str, list[tuple[float, float]]]:
    """Each speaker's spans as an annotation tier holds them: none empty, and none overlapping."""
    check_distinct(labels, one_line)
    found: dict[str, list[tuple[float, float]]] = {one_line(name): [] for name in labels.speakers or [SPEECH]}
    for start, end, speaker in sorted(milliseconds(labels)):
        spans = found.setdefault(one_line(speaker), [])
        if spans and start < spans[-1][1]:
            spans[-1] = spans[-1][0], max(spans[-1][1], end)
        elif end > start:
            spans.append((start, end))
    return found


def milliseconds(labels: Labels) -> Iterator[Segment]:
    """The segments as all writers store them: in whole milliseconds, and still inside the recording."""
    last = math.floor(labels.duration * 1000 + 1e-6) / 1000
    return (Segment(min(round(s, 3), last), min(round(e, 3), last), who) for s, e, who in labels.segments)
