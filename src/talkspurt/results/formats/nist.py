"""NIST's formats: RTTM for who speaks when, and UEM for the regions to score."""

from collections import defaultdict
from pathlib import Path

from talkspurt.labels.segments import Labels
from talkspurt.results.formats import fields, wording
from talkspurt.results.formats.choice import Choice
from talkspurt.results.formats.fields import Entry
from talkspurt.support.errors import FormatError

_OTHER_TYPES = {  # the rest of RTTM's record types, none of which is a speaker's turn
    "SEGMENT", "NOSCORE", "NO_RT_METADATA", "LEXEME", "NON-LEX", "NON-SPEECH", "FILLER", "EDIT", "IP", "SU",
    "CB", "A/P", "SPKR-INFO",
}  # fmt: skip
_NO_VALUE = ("<NA>", "NA", "NAN")


def field(text: str) -> str:
    """A name as RTTM can hold it, with no spaces."""
    return fields.one_line(text).replace(" ", "_") or "_"


def write_rttm(labels: Labels) -> str:
    """A speaker whose name would be taken for a sound, such as "music", is declared first."""
    fields.check_distinct(labels, field)
    recording, entries = field(labels.name), fields.milliseconds(labels)
    names = {each[2]: field(each[2]) for each in entries}
    declared = (
        f"SPKR-INFO {recording} 1 <NA> <NA> <NA> unknown {name} <NA> <NA>\n"
        for name in filter(wording.names_a_sound, names.values())
    )
    turns = (
        f"SPEAKER {recording} 1 {start:.3f} {end - start:.3f} <NA> <NA> {names[speaker]} <NA> <NA>\n"
        for start, end, speaker, _ in entries
    )
    return "".join([*declared, *turns])


def read_rttm(text: str, path: Path, choice: Choice) -> list[Labels]:
    recordings: dict[str, list[Entry]] = defaultdict(list)
    declared = set[str]()
    for place, line in fields.numbered_lines(text):
        words = line.split()
        if words[0].upper() == "SPKR-INFO":
            declared.update(map(fields.plain, words[7:8]))
        if words[0].startswith((";", "#")) or words[0].upper() in _OTHER_TYPES:
            continue
        with fields.Place(place, line):
            if words[0].upper() != "SPEAKER" or not 8 <= len(words) <= 10:
                raise FormatError("expected SPEAKER and 9 more fields, with no spaces inside a field")
            if words[8:] and words[8].upper() not in _NO_VALUE and not fields.is_number(words[8]):
                raise FormatError("a speaker's name cannot hold spaces")
            start, speaker = fields.seconds(words[3]), "" if words[7] == "<NA>" else words[7]
            recordings[fields.plain(words[1])].append(fields.entry(start, start + fields.seconds(words[4]), speaker))
    return choice.recordings(recordings, path, declared)


def read_uem(text: str, path: Path, choice: Choice) -> list[Labels]:
    """Each recording's scored regions, as its segments."""
    recordings: dict[str, list[Entry]] = defaultdict(list)
    for place, line in fields.numbered_lines(text):
        words = line.split()
        if not words[0].startswith((";", "#")):
            with fields.Place(place, line):
                if len(words) != 4:
                    raise FormatError("expected a recording, a channel, a start and an end")
                recordings[words[0]].append(fields.entry(fields.seconds(words[2]), fields.seconds(words[3]), ""))
    return [fields.labels(regions, key) for key, regions in recordings.items()]
