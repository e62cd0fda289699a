"""NIST's formats: RTTM for who speaks when, and UEM for the regions to score."""

from collections import defaultdict
from pathlib import Path

from talkspurt.labels.segments import Labels, Segment
from talkspurt.results.formats import fields
from talkspurt.support.errors import FormatError

_OTHER_TYPES = {  # the rest of RTTM's record types, none of which is a speaker's turn
    "SEGMENT", "NOSCORE", "NO_RT_METADATA", "LEXEME", "NON-LEX", "NON-SPEECH", "FILLER", "EDIT", "IP", "SU",
    "CB", "A/P", "SPKR-INFO",
}  # fmt: skip


def field(text: str) -> str:
    """A name as RTTM can hold it, with no spaces."""
    return fields.one_line(text).replace(" ", "_") or "_"


def write_rttm(labels: Labels) -> str:
    fields.check_distinct(labels, field)
    return "".join(
        f"SPEAKER {field(labels.name)} 1 {start:.3f} {end - start:.3f} <NA> <NA> {field(speaker)} <NA> <NA>\n"
        for start, end, speaker in fields.milliseconds(labels)
    )


def read_rttm(text: str, path: Path) -> list[Labels]:
    recordings: dict[str, list[Segment]] = defaultdict(list)
    for place, line in fields.numbered_lines(text):
        words = line.split()
        if words[0].startswith((";", "#")) or words[0].upper() in _OTHER_TYPES:
            continue
        with fields.located(place, line):
            if words[0].upper() != "SPEAKER" or not 8 <= len(words) <= 10:
                raise FormatError("expected SPEAKER and 9 more fields, with no spaces inside a field")
            if words[8:9] not in ([], ["<NA>"]) and not words[8].replace(".", "").lstrip("-").isdigit():
                raise FormatError("a speaker's name cannot hold spaces")
            start, speaker = fields.seconds(words[3]), "" if words[7] == "<NA>" else words[7]
            recordings[fields.plain(words[1])].append(fields.segment(start, start + fields.seconds(words[4]), speaker))
    return fields.recordings(recordings, path)


def read_uem(text: str, path: Path) -> list[Labels]:
    """Each recording's scored regions, as its segments."""
    recordings: dict[str, list[Segment]] = defaultdict(list)
    for place, line in fields.numbered_lines(text):
        words = line.split()
        if not words[0].startswith((";", "#")):
            with fields.located(place, line):
                if len(words) != 4:
                    raise FormatError("expected a recording, a channel, a start and an end")
                recordings[words[0]].append(fields.segment(fields.seconds(words[2]), fields.seconds(words[3]), ""))
    return [fields.labels(regions, key) for key, regions in recordings.items()]
