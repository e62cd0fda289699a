"""Label files: every reader and writer, behind one table. Their modules load when they are used."""

import json
import math
import os
from collections.abc import Callable, Sequence
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from talkspurt.support.errors import FormatError, TalkspurtError
from talkspurt.support.files import StrPath, read_limited, write_atomically

if TYPE_CHECKING:
    from talkspurt.labels.segments import Labels
    from talkspurt.results.formats.choice import Choice
    from talkspurt.results.result import Result

MAX_BYTES = 256 << 20  # millions of segments
Reader = Callable[[str, Path, "Choice"], Sequence["Labels | Result"]]  # a file's text, to the recordings in it


class Format(NamedTuple):
    """`module` has the functions read_`name` and write_`name`.

    A writer takes the labels. If the format is `linked` to the audio, it takes the whole result and the file's folder.
    """

    name: str
    suffix: str
    module: str
    linked: bool = False
    holds_text: bool = True

    @property
    def read(self) -> Reader:
        return getattr(import_module(f"{__name__}.{self.module}"), f"read_{self.name}")

    def render(self, result: "Result", folder: StrPath) -> bytes:
        """The content of a label file that will lie in `folder`, a path without links."""
        writer = getattr(import_module(f"{__name__}.{self.module}"), f"write_{self.name}")
        check_ends(result.labels, "written")
        try:
            return (writer(result, Path(folder)) if self.linked else writer(result.labels)).encode()
        except FormatError as error:
            raise TalkspurtError(f"{result.labels.name}: {error}") from None


FORMATS = {
    each.name: each
    for each in (
        Format("json", ".json", "document", linked=True),
        Format("csv", ".csv", "table"),
        Format("rttm", ".rttm", "nist", holds_text=False),
        Format("audacity", ".txt", "audacity"),
        Format("textgrid", ".TextGrid", "praat"),
        Format("eaf", ".eaf", "elan", linked=True),
        Format("vtt", ".vtt", "subtitles"),
        Format("srt", ".srt", "subtitles"),
        Format("text", ".txt", "readable"),
        Format("kaldi", ".segments", "toolkits", holds_text=False),
        Format("nemo", ".jsonl", "toolkits", linked=True),
    )
}
SUFFIXES = {known.suffix.lower(): known for known in FORMATS.values()}
SUFFIXES[".txt"] = Format("txt", ".txt", "readable")  # Audacity's labels or the readable text, by what it holds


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


def for_transcript(path: StrPath, format: str | None) -> Format:
    """As `choose`, but refuses a format that would lose the words."""
    if not (chosen := choose(path, format)).holds_text:
        others = ", ".join(name for name, each in FORMATS.items() if each.holds_text)
        raise TalkspurtError(f"the format {chosen.name} holds no text; for a transcript, choose from {others}")
    return chosen


def check_ends(labels: "Labels", what: str) -> None:
    """Refuse labels that run to the end of their audio, as Kaldi's and NeMo's can, where no audio says when that is."""
    if labels.duration == math.inf:
        raise TalkspurtError(
            f"{labels.name}: a segment lasts until the end of the audio, whose length is unknown here, "
            f"so it cannot be {what}; put its end time in the label file"
        )


def is_result(path: object) -> bool:
    """Whether this is a JSON result, which can stand in for its audio."""
    return isinstance(path, str | os.PathLike) and os.fspath(path).lower().endswith(".json")


def label_file(folder: StrPath, name: str) -> Path:
    """The one label file, in any format, for the recording of this name."""
    spellings = {
        each for known in SUFFIXES.values() for each in (known.suffix, known.suffix.lower(), known.suffix.upper())
    }
    paths = (Path(folder, name + suffix) for suffix in sorted(spellings))
    found = {path.stat().st_ino: path for path in paths if os.path.isfile(path)}
    if len(found) != 1:
        names = " and ".join(path.name for path in found.values()) or "none"
        raise TalkspurtError(
            f"{Path(folder, name)}: needs one label file, such as {Path(name).name}.rttm, and has {names}"
        )
    return found.popitem()[1]


def write(result: "Result", path: StrPath, *, format: str | None = None, durable: bool = True) -> None:
    """Save `result` at `path`, whole or not at all."""
    content = choose(path, format).render(result, os.path.dirname(os.path.realpath(path)))
    write_atomically(path, content, durable=durable)


def read(
    path: StrPath, *, format: str | None = None, recording: str | None = None, tiers: Sequence[str] | None = None
) -> "Result":
    """The one recording in a label file, or the one that is named."""
    found = read_recordings(path, choose(path, format).read, tiers)
    wanted = [each for each in found if recording in (None, each.labels.name)]
    if len(wanted) != 1:
        names = ", ".join(each.labels.name for each in found[:5]) + (", ..." if len(found) > 5 else "")
        raise TalkspurtError(f"{path}: give one of its recordings ({names}) as `recording`")
    return wanted[0]


def read_recordings(
    path: StrPath, reader: Reader, tiers: Sequence[str] | None = None, audio: StrPath | None = None
) -> list["Result"]:
    """Every recording in a file of Unicode text.

    `tiers` picks tiers or, in formats without them, speakers. If the file links to several recordings with different
    clocks, as EAF can, the times are those of `audio`.
    """
    from talkspurt.results.formats.choice import Choice
    from talkspurt.results.result import Result

    content, choice = read_limited(path, MAX_BYTES, "a label file"), Choice(tiers, audio)
    try:
        text = content.decode(json.detect_encoding(content))  # UTF-8, 16 or 32, with or without a byte-order mark
        found = reader(text.replace("\r\n", "\n").replace("\r", "\n"), Path(path), choice)
        results = [each if isinstance(each, Result) else Result(each) for each in found]
        choice.conclude(path, [each.labels for each in results])
        return results
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise TalkspurtError(f"{path}: line {line}: is not Unicode text; save the file as UTF-8") from error
    except FormatError as error:
        raise TalkspurtError(f"{path}: {error}") from None
