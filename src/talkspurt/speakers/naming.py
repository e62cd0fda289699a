"""Each talker's nearest track, and their name."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from talkspurt.results.sources import Track
from talkspurt.support.arrays import Floats
from talkspurt.support.errors import TalkspurtError
from talkspurt.support.names import made_unique

_SHARING = 0.1  # two talkers share a track only if it is ten times likelier than a free one


def nearest_tracks(chances: Floats, count: int) -> list[int]:
    """A track for each of `count` talkers, from the (talkers, tracks) chances of those who were heard.

    The surest talker chooses first. Talkers who were never heard get the tracks that are left.
    """
    left = np.vstack([chances, np.zeros((count - len(chances), chances.shape[1]))]) + 1e-9
    tracks = [0] * count
    for _ in range(count):
        talker, track = np.unravel_index(left.argmax(), left.shape)
        tracks[talker] = int(track)
        left[:, track] *= _SHARING
        left[talker] = -1
    return tracks


def check_names(names: Sequence[str] | None) -> list[str] | None:
    """The names that a user gave, trimmed."""
    if names is None:
        return None
    if isinstance(names, str) or not len(names) or not all(isinstance(name, str) and name.strip() for name in names):
        raise TalkspurtError(f"names must be a list of names, none of them empty, not {names!r}")
    trimmed = [name.strip() for name in names]
    if len(set(trimmed)) < len(trimmed):
        raise TalkspurtError(f"names must differ from each other: {', '.join(trimmed)}")
    return trimmed


def named(
    tracks: Sequence[Track], nearest: Sequence[int], names: Sequence[str] | None
) -> tuple[tuple[Track, ...], dict[str, str]]:
    """The tracks, and each talker's name with their nearest track's. `names` has one per track or per talker."""
    if names is not None and len(names) == len(tracks):
        tracks, names = [replace(track, name=name) for track, name in zip(tracks, names, strict=True)], None
    homes = [tracks[index].name for index in nearest]
    return tuple(tracks), dict(zip(names or made_unique(homes), homes, strict=True))
