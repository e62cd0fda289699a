"""Formats with one label for each stretch, as SRT and Audacity have. It may be a name, a text, or "name: text".

The labels of a whole file are judged together. A writer checks that its plain labels would be judged rightly, and
otherwise puts WebVTT's voice tag before each, which needs no judging.
"""

import html
import re
from collections import Counter
from collections.abc import Sequence

from talkspurt.labels.segments import SPEECH
from talkspurt.results.formats import fields, wording
from talkspurt.results.formats.choice import Choice
from talkspurt.results.formats.fields import Entry

Meaning = tuple[str, str]  # a speaker, and a text that may be empty
VOICE = re.compile(r"<v(?:\.[^\s<>]*)? ([^<>]*)>")
_ENTITY = re.compile(r"&#?\w{1,32};")
_NAMED = re.compile(r"\[?([^:\n\[\]]{1,60})\]?:(?:\s+(.*))?", re.DOTALL)
_NAMED_SHARE = 0.6  # of a transcript's labels start with a name; films name a speaker only now and then


def voice(speaker: str) -> str:
    return f"<v {html.escape(speaker, quote=False)}>"


def unescaped(text: str) -> str:
    """Only whole entities count. `html.unescape` alone would also change "R&D&copy", and fails on a huge number."""
    return _ENTITY.sub(lambda entity: html.unescape(entity[0]), text)


def plain_labels(entries: Sequence[Entry]) -> list[str]:
    """The label of each entry: names if none has text, and texts alone if nobody is named."""
    if not any(each[3] for each in entries):
        return [fields.one_line(each[2]) for each in entries]
    if all(each[2] == SPEECH for each in entries):
        return [each[3] or SPEECH for each in entries]
    return [f"{fields.one_line(speaker)}: {text}".strip() for _, _, speaker, text in entries]


def needs_voices(entries: Sequence[Entry], labels: Sequence[str], *, names: bool = True) -> bool:
    """Whether these entries, written with these plain labels, would be read as anything else."""
    found = meanings(Counter(labels), Choice(None), names=names)
    return any(
        found[label] != (speaker := fields.one_line(who), text) or wording.names_a_sound(speaker) or VOICE.match(label)
        for label, who, text in {(label, each[2], each[3]) for label, each in zip(labels, entries, strict=True)}
    )


def voiced(speaker: str, label: str) -> Meaning:
    """A label that follows a voice tag, without the name that it shows."""
    if label == speaker or label == f"{speaker}:":
        return speaker, ""
    return speaker, label.removeprefix(f"{speaker}: ")


def with_voice(entry: Entry) -> tuple[str, str]:
    """The voice tag and the label that `voiced` reads as this entry."""
    speaker, text = fields.one_line(entry[2]) or SPEECH, entry[3]
    unnamed = speaker == SPEECH and voiced(speaker, text) == (speaker, text)
    return voice(speaker), speaker if not text else text if unnamed else f"{speaker}: {text}"


def attributed(entries: Sequence[Entry], choice: Choice, *, names: bool = True) -> list[Entry]:
    """Entries whose text is a plain label, with the speakers and texts that the labels stand for."""
    found = meanings(Counter(each[3] for each in entries), choice, names=names)
    return [(start, end, *found[label]) for start, end, _, label in entries]


def meanings(labels: Counter[str], choice: Choice, *, names: bool = True) -> dict[str, Meaning]:
    """What each of a file's labels stands for. `names` says whether a label can be a name alone in this format."""
    telling = Counter({label: uses for label, uses in labels.items() if label and not wording.describes_a_sound(label)})
    if choice.wanted != [SPEECH] and (named := _named(telling)):
        return {label: named.get(label, (SPEECH, label)) for label in labels}
    if names and _are_names(labels, telling, choice):
        return {label: (fields.plain(label) or SPEECH, "") for label in labels}
    return {label: (SPEECH, "" if label == SPEECH else label) for label in labels}


def _named(labels: Counter[str]) -> dict[str, Meaning]:
    """The labels that start with a name and a colon, if the file is a transcript of that form."""
    found, speakers = {}, Counter[str]()
    for label, uses in labels.items():
        if ":" in label and (match := _NAMED.fullmatch(label)) and (speaker := fields.plain(match[1])):
            found[label] = speaker, match[2] or ""
            speakers[speaker] += uses
    enough = speakers.total() >= max(_NAMED_SHARE * labels.total(), 2)
    return found if enough and wording.are_names(speakers) else {}


def _are_names(labels: Counter[str], telling: Counter[str], choice: Choice) -> bool:
    """The user decides with `tiers`, by choosing some of the labels as names, or else the one speaker of a text."""
    if choice.wanted is not None:
        if not {*choice.wanted}.isdisjoint(map(fields.plain, labels)):
            return True
        if choice.wanted == [SPEECH]:
            return False
    if not telling:  # then a text would be nothing but sounds
        return all(map(wording.names_a_sound, filter(None, labels))) or labels.total() > len(labels)
    if not wording.are_names(telling):
        return False
    if choice.wanted is None and len(telling) == telling.total() > 2:
        choice.remarks.append(
            f"no label repeats, so they may be names or a text; read as {len(telling)} speakers, "
            f"while --tiers {SPEECH} reads them as text"
        )
    return True
