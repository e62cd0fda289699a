"""Which files there are, and where each one's result goes."""

import os
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from talkspurt.recording.recorders import made_unique
from talkspurt.support.errors import TalkspurtError
from talkspurt.support.files import AUDIO_SUFFIXES, StrPath, visible_files


class Task(NamedTuple):
    """`name` is the recording's, and with a suffix also the result's path below the output folder."""

    audio: str
    name: str


def tasks(inputs: Sequence[StrPath]) -> list[Task]:
    """The files, and the audio in and below the folders, named from the deepest folder that holds them all."""
    if not inputs:
        raise TalkspurtError("no files or folders were given")
    files: dict[str, str] = {}
    folders = []
    for given in map(str, map(Path, inputs)):
        is_folder = os.path.isdir(given)
        found = visible_files(Path(given), AUDIO_SUFFIXES, below=True) if is_folder else [given]
        files |= {os.path.abspath(file): os.fspath(file) for file in found}
        folders.append(os.path.abspath(given if is_folder else os.path.dirname(given)))
    try:
        root = len(os.path.join(os.path.commonpath(folders), ""))
    except ValueError as error:
        raise TalkspurtError("the inputs lie on several drives; give one drive's at a time") from error
    paths = [path[root:].replace(os.sep, "/") for path in files]
    stems = Counter(os.path.splitext(path)[0].casefold() for path in paths)
    names = [stem if stems[(stem := os.path.splitext(path)[0]).casefold()] == 1 else path for path in paths]
    return list(map(Task, files.values(), made_unique(names)))
