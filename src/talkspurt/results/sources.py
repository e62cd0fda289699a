"""The audio that a result came from: where it is, what it sounds like, and who is nearest to each track."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from talkspurt.results.alignment import Alignment
from talkspurt.support.names import loosely


class Fingerprint(NamedTuple):
    """What tells a track from other recordings, and survives conversion: see `audio/fingerprints.py`."""

    duration: float  # seconds, of its file
    excerpts: tuple[tuple[float, str], ...]  # each one's start in the file, and its hash


@dataclass(frozen=True)
class Track:
    """One source of a result. `stream` and `channel` count from 1, and None means all of them.

    `file` is the path as it was given, and `path` is where the file should be now, from any folder. `stamp`
    is the file's size and time when it was read, which only this process knows.
    """

    name: str
    file: str | None = None
    stream: int | None = None
    channel: int | None = None
    alignment: Alignment = Alignment()  # noqa: RUF009
    fingerprint: Fingerprint | None = field(default=None, repr=False)
    path: str | None = field(default=None, compare=False)
    stamp: tuple[int, int] | None = field(default=None, compare=False, repr=False)


@dataclass(frozen=True)
class Sources:
    """`speaker_tracks` names each speaker's nearest track."""

    tracks: tuple[Track, ...] = ()
    speaker_tracks: dict[str, str] = field(default_factory=dict)

    def recorders(self) -> list[list[Track]]:
        """The tracks, grouped by the file or array that they came from."""
        groups: list[list[Track]] = []
        for track in self.tracks:
            if not groups or (track.stream or 1, track.channel or 1) == (1, 1):
                groups.append([])
            groups[-1].append(track)
        return groups

    def nearest(self, speakers: Iterable[str]) -> dict[str, Track]:
        """The track of each speaker who has one: as `speaker_tracks` says, or else the one with the speaker's name."""
        if len(self.tracks) == 1:
            return dict.fromkeys(speakers, self.tracks[0])
        exact = {track.name: track for track in self.tracks}
        loose = {loosely(name): track for name, track in exact.items()}
        found = {}
        for speaker in speakers:
            name = self.speaker_tracks.get(speaker, speaker)
            shared = re.sub(r"-\d+$", "", name)  # ana-2 sits at ana's microphone
            if track := exact.get(name) or loose.get(loosely(name)) or loose.get(loosely(shared)):
                found[speaker] = track
        return found
