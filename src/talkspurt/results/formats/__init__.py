"""Label files: every reader and writer, behind one table. Their modules load when they are used."""

import json
from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from talkspurt.support.errors import FormatError, TalkspurtError
from talkspurt.support.files import StrPath, read_limited, write_atomically

if TYPE_CHECKING:
    from talkspurt.activity import Activity

MAX_BYTES = 256 << 20  # millions of segments
Reader = Callable[[str, Path], list["Activity"]]  # a file's text and path, to the recordings in it


class Format(NamedTuple):
    """`module` has the functions read_`name` and write_`name`."""

    name: str
    suffix: str
    module: str

    @property
    def read(self) -> Reader:
        return getattr(import_module(f"{__name__}.{self.module}"), f"read_{self.name}")

    def render(self, activity: "Activity") -> bytes:
        """The content of a label file."""
        writer = getattr(import_module(f"{__name__}.{self.module}"), f"write_{self.name}")
        try:
            return writer(activity).encode(errors="replace")
        except FormatError as error:
            raise TalkspurtError(f"{activity.name}: {error}") from None


FORMATS = {
    each.name: each
    for each in (
        Format("json", ".json", "document"),
        Format("csv", ".csv", "table"),
        Format("rttm", ".rttm", "nist"),
        Format("audacity", ".txt", "audacity"),
        Format("textgrid", ".TextGrid", "praat"),
        Format("eaf", ".eaf", "elan"),
        Format("vtt", ".vtt", "subtitles"),
        Format("srt", ".srt", "subtitles"),
        Format("kaldi", ".segments", "toolkits"),
        Format("nemo", ".jsonl", "toolkits"),
    )
}
SUFFIXES = {known.suffix.lower(): known for known in FORMATS.values()}


def choose(path: StrPath, format: str | None) -> Format:
    """The format of that name or, failing one, of the path's suffix; both in any letter case."""
    if format is not None:
        name = format.lower().removeprefix("web")
        if name not in FORMATS:
            raise TalkspurtError(f"no format {format!r}; choose from {', '.join(FORMATS)}")
        return FORMATS[name]
    if Path(path).name == "segments":  # as Kaldi names it
        return FORMATS["kaldi"]
    if known := SUFFIXES.get(Path(path).suffix.lower()):
        return known
    suffixes = ", ".join(known.suffix for known in FORMATS.values())
    raise TalkspurtError(f"{path}: the suffix names no label format; use one of {suffixes}")


def write(activity: "Activity", path: StrPath, *, format: str | None = None) -> None:
    """Save `activity` at `path`, whole or not at all."""
    write_atomically(path, choose(path, format).render(activity))


def read(path: StrPath, *, format: str | None = None, recording: str | None = None) -> "Activity":
    """The labels in a file of any format that talkspurt writes, as an Activity with no probabilities.

    `format` overrides the suffix. `recording` picks from an RTTM, Kaldi or NeMo file that holds several.
    """
    found = read_recordings(path, choose(path, format).read)
    wanted = [each for each in found if recording in (None, each.name)]
    if len(wanted) != 1:
        names = ", ".join(each.name for each in found[:5]) + (", ..." if len(found) > 5 else "")
        raise TalkspurtError(f"{path}: give one of its recordings ({names}) as `recording`")
    return wanted[0]


def read_recordings(path: StrPath, reader: Reader) -> list["Activity"]:
    """Every recording in a file of Unicode text."""
    content = read_limited(path, MAX_BYTES, "a label file")
    try:
        text = content.decode(json.detect_encoding(content))  # UTF-8, 16 or 32, with or without a byte-order mark
        return reader(text.replace("\r\n", "\n").replace("\r", "\n"), Path(path))
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise TalkspurtError(f"{path}: line {line}: is not Unicode text; save the file as UTF-8") from error
    except FormatError as error:
        raise TalkspurtError(f"{path}: {error}") from None
