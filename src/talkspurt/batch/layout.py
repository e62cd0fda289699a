"""Which recordings there are, and what each is called below the output folder."""

import logging
import os
from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from talkspurt.results.formats import SUFFIXES, is_result
from talkspurt.support.errors import TalkspurtError
from talkspurt.support.files import AUDIO_SUFFIXES, StrPath, file_name, visible_files
from talkspurt.support.names import made_unique

_DOCUMENTS = (".html", ".md", ".pdf", ".png", ".jpg", ".jpeg", ".svg")
_log = logging.getLogger("talkspurt")


class Task(NamedTuple):
    """One recording: a file, or the tracks of a conversation.

    `name` is also a path below the output folder, and `folder` is the one there for a job that writes several files.
    Relative paths count from `base`.
    """

    name: str
    inputs: tuple[str, ...]
    folder: str
    base: str = ""

    @property
    def paths(self) -> list[str]:
        return [os.path.join(self.base, each) for each in self.inputs]

    @property
    def title(self) -> str:
        """Its file, or the folder of its tracks."""
        return self.inputs[0] if len(self.inputs) == 1 else os.path.dirname(self.inputs[0]) or os.curdir


def find_tasks(inputs: StrPath | Sequence[StrPath], *, by_folder: bool, output: StrPath | None = None) -> list[Task]:
    """The files, and those in and below the folders, named from the deepest folder that holds them all.

    With `by_folder`, the files of each folder are one task. An `output` folder inside the inputs is left out.
    """
    files, root = _files([inputs] if isinstance(inputs, str | os.PathLike) else inputs, output)
    groups: dict[str, list[str]] = defaultdict(list)
    for absolute, given in files.items():
        groups[os.path.dirname(absolute) if by_folder and not is_result(given) else absolute].append(given)
    places = [place[len(os.path.join(root, "")) :].replace(os.sep, "/") for place in groups]
    stems = [os.path.splitext(path)[0] if place in files else path for place, path in zip(groups, places, strict=True)]
    uses = Counter(stem.casefold() for stem in stems)
    folders = [stem if uses[stem.casefold()] == 1 else path for stem, path in zip(stems, places, strict=True)]
    names = made_unique((folder or os.path.basename(root) or "audio" for folder in folders), key=_as_stored)
    return [
        Task(name, tuple(own), folder and name)
        for name, own, folder in zip(names, groups.values(), folders, strict=True)
    ]


def names_a_file(path: StrPath) -> bool:
    """Whether an output that could also be a folder is meant as a file: it ends as one that talkspurt knows."""
    return Path(path).suffix.lower() in {*AUDIO_SUFFIXES, *SUFFIXES, *_DOCUMENTS} and not os.path.isdir(path)


def check_folder(path: StrPath) -> None:
    """Refuse to make a folder that is named like a file."""
    if names_a_file(path):
        raise TalkspurtError(f"{path}: there will be several files; name a folder for the results")


def _as_stored(name: str) -> str:
    """Names that differ only in what `file_name` replaces would give the same clips."""
    folder, _, stem = name.rpartition("/")
    return f"{folder}/{file_name(stem)}"


def _files(inputs: Sequence[StrPath], output: StrPath | None) -> tuple[dict[str, str], str]:
    """Each file as it was given, by its absolute path; and the deepest folder that holds them all."""
    if not inputs:
        raise TalkspurtError("no files or folders were given")
    files: dict[str, str] = {}
    folders = []
    for given in map(Path, inputs):
        is_folder = os.path.isdir(given)
        found = _recordings_in(given, output) if is_folder else [given]
        files |= {os.path.abspath(file): os.fspath(file) for file in found}
        folders.append(os.path.abspath(given if is_folder else given.parent))
    try:
        return files, os.path.commonpath(folders)
    except ValueError as error:
        raise TalkspurtError("the inputs lie on several drives; give one drive's at a time") from error


def _recordings_in(folder: Path, output: StrPath | None) -> list[Path]:
    """The audio or, in a folder without any, the JSON results."""
    by_suffix = defaultdict(list)
    for file in visible_files(folder, None, below=True, without=output):
        by_suffix[file.suffix.lower()].append(file)
    if unknown := sorted(by_suffix.keys() - {*AUDIO_SUFFIXES, *SUFFIXES, *_DOCUMENTS}):
        endings = ", ".join(suffix or "no suffix" for suffix in unknown[:10])
        _log.info(f"{folder}: left out the files with {endings}; to have such a file read as audio, name it")
    audio = [file for suffix in AUDIO_SUFFIXES & by_suffix.keys() for file in by_suffix[suffix]]
    if not (found := audio or by_suffix[".json"]):
        raise TalkspurtError(f"{folder}: holds no audio or video files, and no JSON results")
    return sorted(found)
