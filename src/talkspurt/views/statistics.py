"""Turn statistics as a table, with a row for each speaker of each recording."""

import csv
import io
import json
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any

from talkspurt.labels.segments import Labels
from talkspurt.labels.turns import statistics
from talkspurt.results.formats import check_ends
from talkspurt.results.formats.table import as_text
from talkspurt.support.errors import TalkspurtError
from talkspurt.support.files import StrPath, check_destination, write_atomically

Row = dict[str, Any]
_FIGURES = ("duration", "talk_time", "turns", "overlaps", "overlap_time", "median_gap")


def rows_of(labels: Labels) -> list[Row]:
    check_ends(labels, "counted")
    about = {"recording": labels.name, "duration": round(labels.duration, 6)}
    return [
        {"name": name, **asdict(own), "median_gap": own.median_gap, **about} for name, own in statistics(labels).items()
    ]


def check_table(path: StrPath, inputs: Iterable[StrPath | None]) -> None:
    """Refuse now what `write_table` could not write."""
    if Path(path).suffix.lower() not in (".csv", ".json", ""):
        raise TalkspurtError(f"{path}: the suffix names no format for statistics; use .csv or .json")
    check_destination(Path(path), inputs)


def is_table(path: Path) -> bool:
    """Whether a CSV file holds statistics, as opposed to labels."""
    with suppress(OSError), path.open("rb") as file:
        return b"talk_time" in file.readline(200)
    return False


def write_table(rows: list[Row], path: StrPath) -> None:
    """As CSV if the suffix says so, and otherwise as JSON, which also lists every gap."""
    text = as_csv(rows) if Path(path).suffix.lower() == ".csv" else json.dumps(rows, indent=2) + "\n"
    write_atomically(path, text.encode())


def as_csv(rows: list[Row]) -> str:
    writer = csv.writer(text := io.StringIO(), lineterminator="\n")
    writer.writerow(("recording", "speaker", *_FIGURES))
    writer.writerows([as_text(row["recording"]), as_text(row["name"]), *map(row.get, _FIGURES)] for row in rows)
    return text.getvalue()
