"""The formats of editors' projects, behind one table."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from talkspurt.editing.timeline.formats import fcpxml, otio, rpp, xmeml
from talkspurt.editing.timeline.model import Media, Timeline
from talkspurt.support.errors import TalkspurtError
from talkspurt.support.files import StrPath


class Format(NamedTuple):
    """`name` is also the suffix. `check` refuses, before the work, a track or camera that cannot be written."""

    name: str
    write: Callable[[Timeline], bytes]
    check: Callable[[Media, bool], None] | None = None  # the flag tells whether the file is a track


FORMATS = {
    each.name: each
    for each in (
        Format("otio", otio.write),
        Format("xml", xmeml.write),
        Format("fcpxml", fcpxml.write),
        Format("rpp", rpp.write, rpp.check),
    )
}


def choose(output: StrPath, name: str | None) -> Format:
    """The format of this name, or else the one that the suffix of `output` stands for."""
    found = FORMATS.get((Path(output).suffix if name is None else str(name)).lower().removeprefix("."))
    if found is None and name is None:
        raise TalkspurtError(f"{output}: a timeline's name must end in {', '.join(f'.{each}' for each in FORMATS)}")
    if found is None:
        raise TalkspurtError(f"no timeline format {name!r}; choose from {', '.join(FORMATS)}")
    if found.name == "otio":
        otio.library()
    return found
