"""`read`, `score` and `statistics`: the jobs that need no audio."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from talkspurt.activity import Activity
from talkspurt.labels import scoring
from talkspurt.labels.segments import Labels
from talkspurt.results import formats
from talkspurt.support.errors import TalkspurtError
from talkspurt.support.files import StrPath, protect, visible_files
from talkspurt.views.statistics import Row, check_table, is_table, rows_of, write_table


def read(
    path: StrPath, *, format: str | None = None, recording: str | None = None, tiers: Sequence[str] | None = None
) -> Activity:
    """The labels in a file of any format that talkspurt writes, as an Activity with no probabilities.

    `format` overrides the suffix. `recording` picks from an RTTM, Kaldi or NeMo file that holds several.
    `tiers` picks tiers or, in formats without them, speakers. By default, those that hold speech are read.
    """
    return Activity.of(formats.read(path, format=format, recording=recording, tiers=tiers))


def score(
    reference: Activity, result: Activity, *, collar: float = 0.0, uem: Sequence[tuple[float, float]] | None = None
) -> scoring.Score:
    """Compare `result` with `reference` in the (start, end) regions of `uem`, less the collars."""
    for each in (reference, result):
        formats.check_ends(each.result.labels, "scored")
    return scoring.score(reference.result.labels, result.result.labels, collar=collar, uem=uem)


def statistics(
    inputs: StrPath | Activity | Sequence[StrPath | Activity],
    output: StrPath | None = None,
    *,
    tiers: Sequence[str] | None = None,
) -> list[Row]:
    """Turn statistics, as a row for each speaker of each recording.

    Args:
        inputs: Label files, folders with such files in or below them, and results.
        output: Also save the table in this CSV or JSON file.
        tiers: The tiers or speakers of the label files to read. By default, those that hold speech.
    """
    given = [inputs] if isinstance(inputs, str | os.PathLike | Activity) else inputs
    if output is not None:
        check_table(output, [each for each in given if not isinstance(each, Activity)])
    rows = []
    for each in given:
        found = (
            {"": each.result.labels} if isinstance(each, Activity) else recordings_in(Path(each), output, None, tiers)
        )
        rows += [row for labels in found.values() for row in rows_of(labels)]
    if output is not None:
        write_table(rows, output)
    return rows


def recordings_in(
    path: Path, table: StrPath | None = None, reader: formats.Reader | None = None, tiers: Sequence[str] | None = None
) -> dict[str, Labels]:
    """Labels by recording. In a folder, a file that holds one recording is known by its path without the suffix.

    Tables of statistics are left out, and `table` may replace no other file. With a `reader`, the files are UEM files.
    """
    folder, recordings = os.path.isdir(path), dict[str, Labels]()
    for file in _label_files(path, table, [".uem"] if reader else list(formats.SUFFIXES)) if folder else [path]:
        found = formats.read_recordings(file, reader or formats.choose(file, None).read, tiers)
        for result in found:
            if folder and len(found) == 1:
                result = result.named(file.relative_to(path).with_suffix("").as_posix())
            if recordings.setdefault(result.labels.name, result.labels) is not result.labels:
                raise TalkspurtError(f"{file}: another file in the folder also has labels for {result.labels.name}")
    return recordings


def _label_files(folder: Path, table: StrPath | None, suffixes: list[str]) -> Iterator[Path]:
    for file in visible_files(folder, suffixes, below=True):
        if not (file.suffix.lower() == ".csv" and is_table(file)):
            if table is not None:
                protect([file], [Path(table)])
            yield file
