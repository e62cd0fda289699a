"""CSV, with the columns start, end and speaker."""

import csv
import io
import re
from pathlib import Path

from talkspurt.labels.segments import Labels
from talkspurt.results.formats import fields
from talkspurt.support.errors import FormatError

_FORMULA = re.compile(r"'*[=+\-@\t\r]")  # a spreadsheet would run it; a leading apostrophe keeps it text
_UNIT = re.compile(r"[\s_]*[(\[]?\b(s|sec|seconds)[)\]]?$")
_COLUMNS = ("start", "end", "speaker")


def as_text(name: str) -> str:
    """A cell that a spreadsheet will not run."""
    return "'" + name if _FORMULA.match(name) else name


def write_csv(labels: Labels) -> str:
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(_COLUMNS)
    for start, end, speaker in fields.milliseconds(labels):
        writer.writerow([f"{start:.3f}", f"{end:.3f}", as_text(speaker)])
    return text.getvalue()


def read_csv(text: str, path: Path) -> list[Labels]:
    """The header row says which separator is in use; whatever stands above it is a title."""
    lines = io.StringIO(text)
    try:
        for number, line in enumerate(lines, 1):
            for separator in ",;\t|":
                cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
                header = [_UNIT.sub("", cell.strip().lower()) for cell in cells]
                if "start" in header and "end" in header:
                    return [_read_rows(lines, separator, header, number, path.stem)]
    except csv.Error as error:
        raise FormatError(f"not valid CSV: {error}") from error
    raise FormatError("no header row with the columns start and end")


def _read_rows(lines: io.StringIO, separator: str, header: list[str], above: int, name: str) -> Labels:
    if any(header.count(column) > 1 for column in _COLUMNS):
        raise FormatError(f"line {above}: a column's name is repeated")
    if "speaker" not in header and (others := set(header) - {*_COLUMNS, "duration", ""}):
        raise FormatError(f"line {above}: no column speaker; rename or remove {', '.join(sorted(others))}")
    segments = []
    rows = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    for row in rows:
        if "".join(row).strip():
            with fields.located(f"line {above + rows.line_num}", separator.join(row)):
                if "".join(row[len(header) :]).strip():
                    raise FormatError("more cells than the header has")
                cells = dict(zip(header, row, strict=False))
                start, end, speaker = (cells.get(column, "") for column in _COLUMNS)
                if speaker.startswith("'") and _FORMULA.match(speaker):
                    speaker = speaker[1:]
                segments.append(fields.segment(fields.seconds(start), fields.seconds(end), speaker))
    return fields.labels(segments, name)
