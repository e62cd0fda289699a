"""Audacity's label tracks: start, end and text, separated by tabs."""

from pathlib import Path

from talkspurt.labels.segments import Labels
from talkspurt.results.formats import fields
from talkspurt.support.errors import FormatError


def write_audacity(labels: Labels) -> str:
    return "".join(
        f"{start:.6f}\t{end:.6f}\t{fields.one_line(speaker)}\n" for start, end, speaker in fields.milliseconds(labels)
    )


def read_audacity(text: str, path: Path) -> list[Labels]:
    segments = []
    for place, line in fields.numbered_lines(text):
        if not line.startswith("\\"):  # such a line holds the label's frequencies
            with fields.located(place, line):
                words = line.split("\t", 2) if "\t" in line else line.strip().split(" ", 2)
                words = [_unquoted(word.strip()) for word in words]
                if len(words) < 2:
                    raise FormatError("expected a start, an end and a label, separated by tabs")
                start, end = map(fields.seconds, words[:2])
                segments.append(fields.segment(start, end, "".join(words[2:])))
    return [fields.labels(segments, path.stem)]


def _unquoted(cell: str) -> str:
    """Spreadsheets put quotes round the cells that they save."""
    return cell[1:-1].replace('""', '"') if len(cell) > 1 and cell[0] == cell[-1] == '"' else cell
