"""A result's tracks as samples on the result's own clock, for editing and for pictures."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import DTypeLike

from talkspurt.audio.downmix import Downmix
from talkspurt.audio.encode import Form
from talkspurt.audio.samples import Depth, side_by_side
from talkspurt.audio.source import Source
from talkspurt.audio.spectra import RATE
from talkspurt.recording.reader import AlignedReader
from talkspurt.results.sources import Track
from talkspurt.support import progress
from talkspurt.support.arrays import Floats
from talkspurt.support.errors import TalkspurtError

Blocks = list[np.ndarray]  # one stretch of time: (channels, samples) of each track, at its own rate
_FINENESS: tuple[Depth, ...] = ("u8", "s16", "s24", "lossy", "f32", "s32", "f64")
_AT_ONCE = 1 << 18  # samples of all channels that are read together, in whole seconds


@dataclass(frozen=True)
class PlacedSource:
    """One file or array, with the result's tracks that it holds."""

    source: Source
    tracks: Sequence[Track]

    @property
    def rate(self) -> int:
        return round(max(stream.rate for stream in self.source.recorded))

    @property
    def end(self) -> float:
        """When it ends on the result's clock; exact once it has been read."""
        return self.tracks[0].alignment.end(self.source.duration)

    @property
    def whole(self) -> "PlacedTrack":
        """All channels of all streams."""
        return PlacedTrack(self, replace(self.tracks[0], stream=None, channel=None))

    def rows(self, track: Track) -> list[int]:
        """Which of the channels of all streams make up `track`."""
        places = [
            (stream, channel)
            for stream, recorded in enumerate(self.source.recorded, 1)
            for channel in range(1, recorded.count + 1)
        ]
        rows = [
            row
            for row, (stream, channel) in enumerate(places)
            if track.stream in (None, stream) and track.channel in (None, channel)
        ]
        if not rows:
            raise TalkspurtError(f"{self.source.name}: lacks the stream or channel of the track {track.name}")
        return rows

    def reader(self, rate: int | None = None) -> AlignedReader:
        """All channels at their own rate and in full precision or, for looking and listening, at another `rate`."""
        streams = self.source.recorded
        exact = rate is None and (not self.source.file or any(each.depth in ("s32", "f64") for each in streams))
        kind: DTypeLike = np.float64 if exact else np.float32
        counts = [stream.count for stream in streams]
        blocks = side_by_side([stream.blocks(rate or self.rate, kind) for stream in streams], counts)
        return AlignedReader(blocks, sum(counts), rate or self.rate, self.tracks[0].alignment)


class PlacedTrack(NamedTuple):
    """One track, or the `whole` of a source."""

    placed: PlacedSource
    track: Track

    @property
    def form(self) -> Form:
        depth = max((stream.depth for stream in self.placed.source.recorded), key=_FINENESS.index)
        return Form(self.placed.rate, len(self.placed.rows(self.track)), depth)


def in_step(tracks: Sequence[PlacedTrack], stage: str, rate: int | None = None) -> Iterator[Blocks]:
    """The tracks side by side from time zero, whole seconds at a time, until the last has ended.

    They keep their own rates and precision unless a `rate` is given.
    """
    sources = {id(each.placed): each.placed for each in tracks}
    readers = {key: (placed.reader(rate), rate or placed.rate) for key, placed in sources.items()}
    rows = [(id(placed), placed.rows(track)) for placed, track in tracks]
    step = max(_AT_ONCE // sum(readers[key][1] * len(own) for key, own in rows), 1)
    start, end = 0, math.inf
    while start < end:
        read = {key: reader.read(start * own, (start + step) * own) for key, (reader, own) in readers.items()}
        if all(reader.ended for reader, _ in readers.values()):
            end = max(reader.length / own for reader, own in readers.values())
        yield [read[key][own, : round(min(end - start, step) * readers[key][1])] for key, own in rows]
        start += step
        progress.report(stage, start, max(placed.end for placed in sources.values()))


def in_mono(tracks: Sequence[PlacedTrack], stage: str) -> Iterator[Floats]:
    """As `in_step`, for measuring and drawing: (tracks, samples) at RATE, with each track mixed down to one row."""
    downmixes = [Downmix() for _ in tracks]
    for blocks in in_step(tracks, stage, RATE):
        yield np.concatenate([downmix(block) for downmix, block in zip(downmixes, blocks, strict=True)])
