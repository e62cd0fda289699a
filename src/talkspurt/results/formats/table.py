"""CSV, with the columns start, end and speaker, and text if there is any."""

import csv
import io
import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from statistics import median
from typing import NamedTuple

from talkspurt.labels.segments import SPEECH, Labels
from talkspurt.results.formats import captions, fields, wording
from talkspurt.results.formats.choice import Choice
from talkspurt.results.formats.fields import Entry
from talkspurt.results.formats.links import by_stem
from talkspurt.support.errors import FormatError
from talkspurt.support.names import writable

_FORMULA = re.compile(r"'*[=+\-@\t\r]")  # a spreadsheet would run it; a leading apostrophe keeps it text
_HEADINGS = {  # what other tools and people call each column, the likeliest first
    "start": "start begin onset from tmin beg tstart offset",
    "end": "end stop finish to tmax tend offset",
    "duration": "duration dur length",
    "speaker": "speaker speakers speakerid speakername speakerlabel talker spk participant",
    "label": "label labels class name annotation event eventlabel",
    "text": "text transcript transcription sentence utterance subtitle caption content word words",
    "recording": "recording recordingid file filename uri",
}
_HARMLESS = wording.vocabulary("confidence score probability index id number channel")  # they cannot name a speaker
_UNITS = {"s": 1, "sec": 1, "secs": 1, "seconds": 1, "ms": 0.001, "msec": 0.001, "milliseconds": 0.001}  # in seconds
_OTHER_UNITS = wording.vocabulary("min minutes h hours samples frames")
_MOST_TITLES = 1000  # lines above the header
_LONG_LINE, _IMPOSSIBLE_LINE = 100, 1000  # seconds for one row of a transcript


class _Column(NamedTuple):
    place: int
    unit: float | None


def as_text(name: str) -> str:
    """A cell that stays one cell, and that a spreadsheet will not run."""
    text = writable(name)
    return "'" + text if _FORMULA.match(text) else text


def write_csv(labels: Labels) -> str:
    """If a speaker's name would be taken for a sound, such as "music", a column `label` says that it is speech."""
    entries = fields.with_text(labels)
    names = {name: as_text(name) for name in {each[2] for each in entries}}
    columns = {
        "start": [f"{each[0]:.3f}" for each in entries],
        "end": [f"{each[1]:.3f}" for each in entries],
        "speaker": [names[each[2]] for each in entries],
    }
    if any(each[3] for each in entries):
        columns["text"] = [as_text(each[3]) for each in entries]
    if any(map(wording.names_a_sound, names)):
        columns["label"] = [SPEECH] * len(entries)
    writer = csv.writer(text := io.StringIO(), lineterminator="\n")
    writer.writerow(columns)
    writer.writerows(zip(*columns.values(), strict=True))
    return text.getvalue()


def read_csv(text: str, path: Path, choice: Choice) -> list[Labels]:
    """The header row says which separator is in use; whatever stands above it is a title."""
    lines = io.StringIO(text)
    try:
        for number, line in enumerate(islice(lines, _MOST_TITLES), 1):
            for separator in ",;\t|":
                header = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
                with fields.Place(f"line {number}", line.strip()):
                    columns = _columns(header)
                if columns:
                    return _labels(list(_rows(lines, separator, header, columns, number)), columns, path, choice)
    except csv.Error as error:
        raise FormatError(f"not valid CSV: {error}") from error
    raise FormatError("no header row with the columns start and end")


def _columns(header: list[str]) -> dict[str, _Column]:
    """Where each known column is, or nothing if this row is no header. "Start Time (ms)" is a start."""
    names, units = [], []
    for cell in header:
        words = [word for word in re.findall(r"[^\W_]+", cell.casefold()) if word not in ("time", "in")]
        units.append(words.pop() if words[1:] and (words[-1] in _UNITS or words[-1] in _OTHER_UNITS) else "")
        names.append("".join(words).removesuffix("time"))
    places: dict[str, int] = {}
    for role, headings in _HEADINGS.items():
        free = (names.index(name) for name in headings.split() if name in names)
        if (place := next((each for each in free if each not in places.values()), None)) is not None:
            places[role] = place
    if "start" not in places or places.keys().isdisjoint({"end", "duration"}):
        return {}
    if "end" in places:
        places.pop("duration", None)
    if any(names.count(names[place]) > 1 for place in places.values()):
        raise FormatError("a column's name is repeated")
    if unit := next((units[place] for place in places.values() if units[place] in _OTHER_UNITS), None):
        raise FormatError(f"times must be in seconds or milliseconds, not in {unit}")
    others = {name for place, name in enumerate(names) if place not in places.values()} - _HARMLESS - {"duration", ""}
    if others and places.keys().isdisjoint({"speaker", "label", "text"}):
        raise FormatError(f"no column speaker; rename or remove {', '.join(sorted(others))[:120]}")
    return {role: _Column(place, _UNITS.get(units[place])) for role, place in places.items()}


def _rows(
    lines: io.StringIO, separator: str, header: list[str], columns: dict[str, _Column], above: int
) -> Iterator[tuple[Entry, str, str]]:
    """Each row's entry, label and recording."""
    start, length = columns["start"], columns.get("duration")
    end = length or columns["end"]
    worded = [columns[role].place if role in columns else -1 for role in ("speaker", "text", "label", "recording")]
    rows = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    for row in rows:
        if "".join(row).strip() and row != header:  # files that were joined repeat it
            with fields.Place(f"line {above + rows.line_num}", separator.join(row)):
                if "".join(row[len(header) :]).strip():
                    raise FormatError("more cells than the header has")
                row += [""] * (len(header) - len(row)) + [""]  # the last stands for any column that is not there
                first, last = _seconds(row[start.place], start.unit), _seconds(row[end.place], end.unit)
                speaker, text, label, recording = [_unguarded(row[place]) for place in worded]
                yield fields.entry(first, first + last if length else last, speaker, text), label.strip(), recording


def _seconds(cell: str, unit: float | None) -> float:
    return fields.seconds(cell) * unit if unit and ":" not in cell else fields.seconds(cell)


def _unguarded(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell


def _labels(
    rows: list[tuple[Entry, str, str]], columns: dict[str, _Column], path: Path, choice: Choice
) -> list[Labels]:
    """A label says what kind of sound a speaker's row holds. Without a speaker, it is a name or a text."""
    entries, declared = [entry for entry, _, _ in rows], set[str]()
    if "text" in columns and columns["start"].unit is None:
        entries = _in_seconds(entries, choice)
    if "speaker" in columns:
        for number, (entry, label, _) in enumerate(rows):
            if wording.names_a_sound(label):
                entries[number] = (*entries[number][:2], label, "")
            elif label:
                declared.add(entry[2])
    elif "label" in columns:
        labelled = [(*entry[:3], label) for entry, (_, label, _) in zip(entries, rows, strict=True)]
        found = captions.attributed(labelled, choice)
        entries = [(*own[:3], entry[3] or own[3]) for own, entry in zip(found, entries, strict=True)]
    recordings: dict[str, list[Entry]] = defaultdict(list)
    for entry, (_, _, recording) in zip(entries, rows, strict=True):
        recordings[recording.strip()].append(entry)
    return choice.recordings(by_stem(recordings) if len(recordings) > 1 else {path.stem: entries}, path, declared)


def _in_seconds(entries: list[Entry], choice: Choice) -> list[Entry]:
    """Whisper's tables have whole milliseconds under the headings start and end."""
    if not entries or not all(start % 1 == end % 1 == 0 for start, end, _, _ in entries):
        return entries
    usual = median(end - start for start, end, _, _ in entries)
    if usual >= _IMPOSSIBLE_LINE:
        choice.remarks.append("the times are read as milliseconds, since no line of text lasts so many seconds")
        return [(start / 1000, end / 1000, speaker, text) for start, end, speaker, text in entries]
    if usual >= _LONG_LINE:
        raise FormatError("the times may be seconds or milliseconds; end their headings with (s) or (ms)")
    return entries
