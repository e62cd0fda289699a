"""A result's tracks as samples on the result's own clock, for editing and for pictures."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from itertools import accumulate, pairwise

import numpy as np
from numpy.typing import DTypeLike

from talkspurt.activity import Alignment, Track
from talkspurt.audio.encode import Form
from talkspurt.audio.samples import Depth, resampled, side_by_side
from talkspurt.audio.source import Audio, Source, open_source
from talkspurt.support.errors import TalkspurtError

_FINENESS: tuple[Depth, ...] = ("u8", "s16", "s24", "lossy", "f32", "s32", "f64")


def recorders_of(tracks: Sequence[Track]) -> list[list[Track]]:
    """The tracks, grouped by the file or array that they came from."""
    groups: list[list[Track]] = []
    for track in tracks:
        if not groups or (track.stream or 1, track.channel or 1) == (1, 1):
            groups.append([])
        groups[-1].append(track)
    return groups


class AlignedReader:
    """Blocks, read forward only, through `alignment`. Whatever lies outside them is silence."""

    def __init__(self, blocks: Iterable[np.ndarray], channels: int, rate: float, alignment: Alignment) -> None:
        self._blocks = iter(resampled(blocks, rate * (1 + alignment.drift_ppm * 1e-6), rate))
        self._held, self._position = np.empty((channels, 0), np.float32), 0
        lost = accumulate((seconds / (1 + alignment.drift_ppm * 1e-6) for _, seconds in alignment.drops), initial=0.0)
        self._shifts = [round((alignment.offset + seconds) * rate) for seconds in lost]
        self._drops = [round(time * rate) for time, _ in alignment.drops]
        self.ended = False

    @property
    def length(self) -> int:
        """Samples on the result's clock up to the end of what has been fetched."""
        return self._position + self._held.shape[1] + self._shifts[-1]

    def read(self, start: int, stop: int) -> np.ndarray:
        """(channels, stop - start) samples. Those that were read before are gone, and come as silence."""
        edges = [start, *(min(max(drop, start), stop) for drop in self._drops), stop]
        pieces = zip(pairwise(edges), self._shifts, strict=True)
        parts = [part for (first, last), shift in pieces for part in self._own(first - shift, last - shift)]
        self._fetch()  # so that `ended` is true as soon as the last sample is out
        return np.concatenate(parts or [self._held[:, :0]], axis=1)

    def _fetch(self) -> None:
        while not (self._held.size or self.ended):
            block = next(self._blocks, None)
            self._held, self.ended = self._held if block is None else block, block is None

    def _own(self, start: int, stop: int) -> Iterator[np.ndarray]:
        while start < stop:
            self._fetch()
            if start < self._position or self.ended:
                count = (min(stop, self._position) if start < self._position else stop) - start
                yield np.zeros((len(self._held), count), np.float32)
                start += count
            else:
                part = self._held[:, start - self._position : stop - self._position]
                yield part
                used = min(stop - self._position, self._held.shape[1])
                self._held, self._position, start = self._held[:, used:], self._position + used, start + part.shape[1]


@dataclass(frozen=True)
class PlacedSource:
    """One file or array, with the result's tracks that it holds."""

    source: Source
    tracks: Sequence[Track]

    @property
    def rate(self) -> int:
        return round(max(stream.rate for stream in self.source.recorded))

    @property
    def whole(self) -> Track:
        """All channels of all streams."""
        return replace(self.tracks[0], stream=None, channel=None)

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

    def form(self, track: Track) -> Form:
        depth = max((stream.depth for stream in self.source.recorded), key=_FINENESS.index)
        return Form(self.rate, len(self.rows(track)), depth)

    def tape(self, rate: int | None = None) -> AlignedReader:
        """All channels at their own rate and in full precision or, for looking and listening, at another `rate`."""
        streams = self.source.recorded
        exact = rate is None and (not self.source.file or any(each.depth in ("s32", "f64") for each in streams))
        kind: DTypeLike = np.float64 if exact else np.float32
        counts = [stream.count for stream in streams]
        blocks = side_by_side([stream.blocks(rate or self.rate, kind) for stream in streams], counts)
        return AlignedReader(blocks, sum(counts), rate or self.rate, self.tracks[0].alignment)


@contextmanager
def open_placed(
    inputs: Sequence[Audio], sample_rate: float | None, tracks: Sequence[Track]
) -> Iterator[list[PlacedSource]]:
    """One reel for each of the inputs that `tracks` came from."""
    groups = recorders_of(tracks)
    if len(groups) != len(inputs):
        raise TalkspurtError(f"the result comes from {len(groups)} files or arrays, not from {len(inputs)}")
    with ExitStack() as cleanup:
        yield [
            PlacedSource(cleanup.enter_context(open_source(audio, sample_rate)), group)
            for audio, group in zip(inputs, groups, strict=True)
        ]
