"""Anyone's folder of recordings with label files, read so that every detector gets the same samples."""

import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from talkspurt import Activity, TalkspurtError
from talkspurt.audio.spectra import RATE
from talkspurt.cli.terminal import printable
from talkspurt.recording.given import gather
from talkspurt.recording.placed import in_step
from talkspurt.results import formats
from talkspurt.support.files import AUDIO_SUFFIXES, visible_files

_SHORTEST = 0.1  # seconds; some rivals fail on less than one of their frames


class Recording(NamedTuple):
    """`tracks` is (tracks, samples) at RATE. They and the `truth` follow the clock of the first of the `files`."""

    name: str
    files: list[Path]
    tracks: np.ndarray
    truth: Activity


def leave_out(what: object, why: object) -> None:
    print(printable(f"Left out {what}: {why}"), file=sys.stderr)


def recordings(folder: Path, labels: Path | None, tiers: Sequence[str] | None) -> Iterator[Recording]:
    """Those in and below `folder` that have labels, one at a time. `labels` is a folder laid out in the same way."""
    for place, files in _labelled(folder, labels or folder).items():
        label_file = formats.label_file((labels or folder) / place.parent, place.name)
        with gather(files, label_file, tiers=tiers).labelled(multitrack=True) as labelled:
            blocks = [[track.mean(axis=0) for track in block] for block in in_step(labelled.tracks, "Reading", RATE)]
            labelled.check_length()
        if labelled.duration < _SHORTEST:
            leave_out(files[0], f"it lasts less than {_SHORTEST} s")
        else:
            yield Recording(place.as_posix(), files, np.hstack(blocks), Activity.of(labelled.result))


def _labelled(folder: Path, labels: Path) -> dict[Path, list[Path]]:
    """The audio of each label file, by that file's place below `labels` without its suffix.

    Labels that are named after a folder are for the other audio in it, which is one file for each microphone.
    """
    if missing := [each for each in (folder, labels) if not each.is_dir()]:
        raise TalkspurtError(f"{missing[0]}: is not a folder")
    places = {file.relative_to(labels).with_suffix("") for file in visible_files(labels, formats.SUFFIXES, below=True)}
    found: dict[Path, list[Path]] = {}
    for file in sorted(visible_files(folder, AUDIO_SUFFIXES, below=True)):
        own = file.relative_to(folder).with_suffix("")
        if own in found:
            leave_out(file, f"its labels are taken to be for {found[own][0].name}")
        elif own in places:
            found[own] = [file]
        elif own.parent in places:
            found.setdefault(own.parent, []).append(file)
        else:
            leave_out(file, f"it has no label file, such as {own.name}.rttm")
    return found
