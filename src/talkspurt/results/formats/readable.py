"""A transcript to read: "[0:01.488 - 0:04.728] ana: Hello." It shares the suffix .txt with Audacity's labels."""

import json
import re
from contextlib import suppress
from pathlib import Path

from talkspurt.labels.segments import SPEECH, Labels
from talkspurt.results.formats import fields
from talkspurt.results.formats.audacity import read_audacity, write_audacity
from talkspurt.results.formats.choice import Choice
from talkspurt.support.errors import FormatError
from talkspurt.support.timecode import timecode

_TIMED = re.compile(r"\[ *([\d:.,]+) *(?:-+>?|[–—]) *([^\s\]]+) *\](.*)")  # noqa: RUF001
_LIKE_TIMED = re.compile(r"^\[ ?\d|\d:\d[\d.,]* ?\]")
_NAMED = re.compile(r'("(?:[^"\\]|\\.)*"|[^:]+):(?: (.*))?')


def write_text(labels: Labels) -> str:
    """The lines or, if there are none, the segments with their names."""
    fields.check_distinct(labels, fields.one_line)
    return "".join(
        f"[{timecode(start, 3)} - {timecode(end, 3)}] {_said(fields.one_line(speaker), ' '.join(text.split()))}\n"
        for start, end, speaker, text in fields.spoken(labels) or fields.milliseconds(labels)
    )


def read_text(text: str, path: Path, choice: Choice) -> list[Labels]:
    """A line without times continues the one before, since people wrap long ones."""
    found: list[tuple[float, float, str, list[str]]] = []
    for place, line in fields.numbered_lines(text):
        with fields.Place(place, line):
            line = " ".join(line.split())
            if timed := _TIMED.fullmatch(line):
                times = fields.seconds(timed[1]), fields.seconds(timed[2])
                start, end, speaker, said = fields.entry(*times, *_meaning(timed[3].strip()))
                found.append((start, end, speaker, [said]))
            elif found and not _LIKE_TIMED.search(line):
                found[-1][3].append(line)
            else:
                raise FormatError("expected a start and an end in brackets, such as [0:01.5 - 0:04.0]")
    entries = [(start, end, who, " ".join(parts).strip()) for start, end, who, parts in found if choice.takes(who)]
    return [fields.labels(entries, path.stem)]


def write_txt(labels: Labels) -> str:
    return write_text(labels) if fields.spoken(labels) else write_audacity(labels)


def read_txt(text: str, path: Path, choice: Choice) -> list[Labels]:
    return (read_text if text.lstrip().startswith("[") else read_audacity)(text, path, choice)


def _said(speaker: str, text: str) -> str:
    """The plainest form that is read back as this."""
    for form in ([text] if text else []) + [f"{speaker}: {text}".strip()]:
        if _meaning(form) == (speaker, text):
            return form
    return f"{json.dumps(speaker, ensure_ascii=False)}: {text}".strip()


def _meaning(said: str) -> tuple[str, str]:
    """The speaker and the text. A name that holds a colon stands in quotes."""
    if not (named := _NAMED.fullmatch(said)):
        return SPEECH, said
    speaker = named[1]
    if speaker.startswith('"'):
        with suppress(ValueError):
            speaker = json.loads(speaker)
    return speaker, named[2] or ""
