"""The paths by which label files refer to their audio."""

import os
from pathlib import Path, PureWindowsPath
from typing import TypeVar

Value = TypeVar("Value")


def way_to(path: str, folder: Path) -> str:
    """The way from `folder`, which has no links in it, to a file. Its links are followed, as ".." would follow them."""
    place = os.path.join(os.path.realpath(os.path.dirname(path)), os.path.basename(path))
    try:
        return os.path.relpath(place, folder).replace(os.sep, "/")
    except ValueError:  # it lies on another drive
        return place


def by_stem(recordings: dict[str, Value]) -> dict[str, Value]:
    """What is listed by audio file, under each file's stem unless two have the same."""
    stems = {PureWindowsPath(file).stem: value for file, value in recordings.items()}  # it takes both slashes
    return stems if len(stems) == len(recordings) else recordings
