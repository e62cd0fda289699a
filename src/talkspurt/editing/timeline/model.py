"""A timeline as plain data, from which each format is written."""

import os
from dataclasses import dataclass
from fractions import Fraction
from typing import NamedTuple


class Picture(NamedTuple):
    """A file's video, as it is shown. `duration` is in seconds, and None where the file does not tell."""

    width: int
    height: int
    rate: Fraction
    duration: float | None = None


@dataclass(frozen=True)
class Media:
    """One file as an editor sees it. Its times are seconds, which in a video count from the first frame."""

    path: str  # absolute
    sound: float  # when its sound ends
    streams: tuple[int, ...]  # the channels of each audio stream
    sample_rate: int
    picture: Picture | None = None
    lead: float = 0.0  # seconds of talkspurt's own reading of the file that lie before time zero
    start: Fraction = Fraction(0)  # what its timecode or BWF time reference calls time zero, in seconds
    timecode: str | None = None  # the same as a video spells it

    @property
    def name(self) -> str:
        return os.path.basename(self.path)

    @property
    def video(self) -> float:
        """When its picture ends."""
        return (self.picture.duration or self.sound) if self.picture else 0.0

    @property
    def duration(self) -> float:
        return max(self.sound, self.video)

    @property
    def drops_frames(self) -> bool:
        return ";" in (self.timecode or "")


class Clip(NamedTuple):
    """Frames `start` up to `end` of the timeline play `media` from `source` seconds on, `speed` times as fast."""

    name: str
    media: Media
    start: int
    end: int
    source: float
    speed: float = 1.0
    enabled: bool = True

    @property
    def frames(self) -> int:
        return self.end - self.start


class Sound(NamedTuple):
    """Which channels of a file a lane plays. All count from 1, and `rows` count through all streams."""

    stream: int
    channels: tuple[int, ...]
    rows: tuple[int, ...]


class Lane(NamedTuple):
    """A track of the timeline, with clips in order. One without `sound` shows pictures."""

    name: str
    clips: list[Clip]
    sound: Sound | None = None


@dataclass(frozen=True)
class Timeline:
    """`pictures` are listed from the bottom up, so the last one covers the others."""

    name: str
    rate: Fraction
    size: tuple[int, int]
    pictures: list[Lane]
    sounds: list[Lane]
    fade: float = 0.0  # seconds at each end of a clip of sound

    @property
    def frames(self) -> int:
        return max(clip.end for lane in (*self.pictures, *self.sounds) for clip in lane.clips[-1:])

    @property
    def media(self) -> list[Media]:
        return list(dict.fromkeys(clip.media for lane in (*self.pictures, *self.sounds) for clip in lane.clips))

    def fade_of(self, clip: Clip) -> float:
        return min(self.fade, float(clip.frames / self.rate / 2))
