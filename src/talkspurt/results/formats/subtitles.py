"""WebVTT and SRT: a cue for each segment, which shows the speaker's name."""

import html
import re
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path

from talkspurt.labels.segments import Labels
from talkspurt.results.formats import fields
from talkspurt.support.errors import FormatError

_VOICE = re.compile(r"<v(?:\.[^\s<>]*)? ([^<>]*)>")
_TAG = re.compile(r"</?[a-z][^<>]*>", re.IGNORECASE)
_MARKUP = re.compile(r"[<>{]|&(?=#|[A-Za-z])")  # SRT has no escapes of its own, so only what players would act on
_TIME = re.compile(r"\s*(\d+:){1,2}\d+[.,]\d")


def write_vtt(labels: Labels) -> str:
    cues = ((times, html.escape(name, quote=False)) for times, name in _cues(labels, "."))
    return "WEBVTT\n" + "".join(f"\n{times}\n<v {name}>{name}\n" for times, name in cues)


def write_srt(labels: Labels) -> str:
    return "".join(
        f"{number}\n{times}\n{_MARKUP.sub(_entity, name)}\n\n"
        for number, (times, name) in enumerate(_cues(labels, ","), 1)
    )


def _entity(match: re.Match[str]) -> str:
    return "&#123;" if match[0] == "{" else html.escape(match[0])


def _cues(labels: Labels, point: str) -> Iterator[tuple[str, str]]:
    def stamp(seconds: float) -> str:
        whole, thousandths = divmod(round(seconds * 1000), 1000)
        return f"{whole // 3600:02}:{whole // 60 % 60:02}:{whole % 60:02}{point}{thousandths:03}"

    for start, end, speaker in fields.milliseconds(labels):
        if end > start:
            yield f"{stamp(start)} --> {stamp(end)}", fields.one_line(speaker)


def read_vtt(text: str, path: Path) -> list[Labels]:
    """The speakers are the cues' voices."""
    if not text.lstrip().startswith("WEBVTT"):
        raise FormatError("line 1: expected WEBVTT")
    cues = ((start, end, dict.fromkeys(_VOICE.findall(words) or [""])) for start, end, words in _read_cues(text))
    segments = [fields.segment(start, end, html.unescape(name)) for start, end, names in cues for name in names]
    return [fields.labels(segments, path.stem)]


def read_srt(text: str, path: Path) -> list[Labels]:
    """A cue's text is its label, as in Audacity."""
    if text.strip() and "-->" not in text:
        raise FormatError("line 1: expected cues, each with a start, --> and an end")
    cues = _read_cues(text)
    return [fields.labels((fields.segment(*cue[:2], html.unescape(_TAG.sub("", cue[2]))) for cue in cues), path.stem)]


def _read_cues(text: str) -> Iterator[tuple[float, float, str]]:
    """Each cue's times and text."""
    lines, timed = text.split("\n"), []
    for number, line in enumerate(lines):
        if "-->" in line:
            timed.append(number)
        elif _TIME.match(line):
            raise FormatError(f"line {number + 1}: expected a start, --> and an end: {line[:120]!r}")
    for number, following in pairwise([*timed, len(lines)]):
        with fields.located(f"line {number + 1}", lines[number]):
            start, rest = lines[number].split("-->", 1)
            cue = fields.segment(fields.seconds(start), fields.seconds("".join(rest.split()[:1])), "")
        between = "\n".join(lines[number + 1 : following]).strip()
        words, *later = (block.split("\n") for block in re.split(r"\n\s*\n", between))
        if not later and following < len(lines) and lines[following - 1].strip().isdigit():
            words.pop()  # the next cue's number, with no blank line before it
        yield cue.start, cue.end, " ".join(words)
