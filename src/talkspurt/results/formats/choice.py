"""Which parts of a label file are read, and telling the user so."""

import logging
from collections import Counter
from collections.abc import Container, Iterable, Sequence
from pathlib import Path

from talkspurt.labels.segments import Labels
from talkspurt.results.formats import fields, wording
from talkspurt.results.formats.fields import Entry
from talkspurt.support.errors import FormatError
from talkspurt.support.files import StrPath
from talkspurt.support.names import loosely

NOT_SPEECH = "not speech"
_MOST_LISTED = 40  # names in a message
_log = logging.getLogger("talkspurt")


class Choice:
    """One reading of one file. A reader offers it each tier or, in formats without tiers, each speaker.

    Args:
        wanted: The names to read, whatever they seem to hold. None leaves that to the reader.
        audio: The file that the labels are meant for, if that is known.
    """

    def __init__(self, wanted: Sequence[str] | None, audio: StrPath | None = None) -> None:
        names = [wanted] if isinstance(wanted, str) else wanted
        self.wanted = None if names is None else [fields.plain(str(name)) for name in names]
        self.audio = audio
        self.tiered = False  # whether the file has tiers, which are then always reported
        self.remarks: list[str] = []  # how something ambiguous was understood
        self._offered: dict[str, str | None] = {}  # each name, with why it was left out

    def takes(self, name: str, objection: str | None = None) -> bool:
        """Whether to read `name`. An `objection` is the reader's reason against it, which the user can overrule."""
        if self.wanted is not None:
            objection = None if name in self.wanted else "not chosen"
        if objection is None or name not in self._offered:
            self._offered[name] = objection
        return objection is None

    def speech(self, entries: Sequence[Entry], speakers: Container[str] = ()) -> list[Entry]:
        """The entries to read. Names such as "music" are not speech, unless the file declares them as `speakers`."""
        taken = {
            name: self.takes(name, NOT_SPEECH if name not in speakers and wording.names_a_sound(name) else None)
            for name in dict.fromkeys(each[2] for each in entries)
        }
        return [each for each in entries if taken[each[2]] and not (each[3] and wording.is_wordless(each[3]))]

    def recordings(self, entries: dict[str, list[Entry]], path: Path, speakers: Container[str] = ()) -> list[Labels]:
        """The labels of a file that names its recordings. An empty one stands for a silent recording."""
        return [fields.labels(self.speech(own, speakers), name) for name, own in (entries or {path.stem: []}).items()]

    def conclude(self, path: StrPath, recordings: Iterable[Labels]) -> None:
        """Refuse names that the file does not have, and say what was read."""
        kind = "tier" if self.tiered else "label"
        unknown = [name for name in self.wanted or () if name not in self._offered]
        if self.wanted == [] or (unknown and self._offered):  # the labels of a silent recording name nobody
            cause = f"has no {kind} {listed(unknown)}" if unknown else "--tiers names nothing"
            raise FormatError(f"{cause}; its {kind}s are {listed(self._offered)}")
        read = [name for name, objection in self._offered.items() if objection is None]
        left = [f"{name!r} ({objection})" for name, objection in self._offered.items() if objection]
        if self.tiered or left:
            said = f"read the {kind}s {listed(read)}" if read else f"read no {kind}"
            if left:
                said += f"; left out {', '.join(left[:_MOST_LISTED])}" + ", ..." * (len(left) > _MOST_LISTED)
            if self.wanted is None and len(self._offered) > 1:
                said += "; --tiers chooses others"
            _log.info(f"{path}: {said}")
        for remark in self.remarks:
            _log.info(f"{path}: {remark}")
        if alike := dict.fromkeys(name for labels in recordings for name in _alike(labels.speakers)):
            _log.warning(f"{path}: {listed(alike)} are read as different speakers; if they are one, spell them alike")


def _alike(names: Sequence[str]) -> list[str]:
    """Those that differ from another only in letter case or spaces, as after a slip in correcting."""
    uses = Counter(map(loosely, names))
    return [name for name in names if uses[loosely(name)] > 1]


def listed(names: Iterable[str]) -> str:
    every = list(names)
    return ", ".join(repr(name[:60]) for name in every[:_MOST_LISTED]) + ", ..." * (len(every) > _MOST_LISTED)
