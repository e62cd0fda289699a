"""Audacity's label tracks: start, end and label, separated by tabs."""

from pathlib import Path

from talkspurt.labels.segments import Labels
from talkspurt.results.formats import captions, fields
from talkspurt.results.formats.choice import Choice
from talkspurt.support.errors import FormatError


def write_audacity(labels: Labels) -> str:
    fields.check_distinct(labels, fields.one_line)
    entries = [(start, end, who, " ".join(text.split())) for start, end, who, text in fields.with_text(labels)]
    shown = captions.plain_labels(entries)
    if captions.needs_voices(entries, shown) or any(_unquoted(label) != label for label in set(shown)):
        shown = ["".join(captions.with_voice(each)) for each in entries]
    return "".join(f"{each[0]:.6f}\t{each[1]:.6f}\t{label}\n" for each, label in zip(entries, shown, strict=True))


def read_audacity(text: str, path: Path, choice: Choice) -> list[Labels]:
    plain, voiced = [], []
    for place, line in fields.numbered_lines(text):
        if not line.startswith("\\"):  # such a line holds the label's frequencies
            with fields.Place(place, line):
                words = line.split("\t", 2) if "\t" in line else line.split(None, 2)
                words = [_unquoted(word.strip()) for word in words]
                if len(words) < 2:
                    raise FormatError("expected a start, an end and a label, separated by tabs")
                start, end, label = fields.seconds(words[0]), fields.seconds(words[1]), "".join(words[2:])
                if tag := captions.VOICE.match(label):
                    meaning = captions.voiced(captions.unescaped(tag[1]), label[tag.end() :])
                    voiced.append(fields.entry(start, end, *meaning))
                elif start != end:  # a point is a bookmark, and its words say nothing about the others
                    plain.append(fields.entry(start, end, "", label))
    entries = choice.speech(voiced + captions.attributed(plain, choice), {each[2] for each in voiced})
    return [fields.labels(entries, path.stem)]


def _unquoted(cell: str) -> str:
    """Spreadsheets put quotes round the cells that they save."""
    return cell[1:-1].replace('""', '"') if len(cell) > 1 and cell[0] == cell[-1] == '"' else cell
