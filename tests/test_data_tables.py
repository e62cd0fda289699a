"""The committed tables of training data agree with the page that credits their sources, and with the data itself."""

import csv
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
TABLES = {  # each with the column that names a file's source, and the section that credits it
    "speech/speakers.csv": ("corpus", "Clean speech"),
    "talk/recordings.csv": ("language", "Unscripted talk"),
    "voices/voices.csv": ("source", "Lively voices"),
    "noise/clips.csv": ("source", "Noise and music"),
    "rir/rirs.csv": ("source", "Rooms"),
}


def rows(table, folder=ROOT / "training" / "tables"):
    return list(csv.DictReader((folder / table).read_text("utf-8").splitlines()))


@pytest.mark.parametrize("table", TABLES)
def test_every_source_is_credited(table):
    column, heading = TABLES[table]
    section = (ROOT / "docs/data.md").read_text("utf-8").split(f"\n### {heading}\n")[1].split("\n#")[0]
    assert [name for name in {row[column] for row in rows(table)} if f"`{name}`" not in section] == []


@pytest.mark.parametrize("table", TABLES)
def test_the_tables_are_those_of_the_data_folder(shared, table):
    committed = rows(table)
    assert committed == [{column: row[column] for column in committed[0]} for row in rows(table, shared)]
