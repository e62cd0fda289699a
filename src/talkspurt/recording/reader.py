"""A recorder's samples on another recorder's clock."""

from collections.abc import Iterable, Iterator
from itertools import accumulate, pairwise

import numpy as np

from talkspurt.audio.samples import resampled
from talkspurt.results.alignment import Alignment


class AlignedReader:
    """Blocks, read forward only, through `alignment`. Whatever lies outside them is silence."""

    def __init__(self, blocks: Iterable[np.ndarray], channels: int, rate: float, alignment: Alignment) -> None:
        self._blocks = iter(resampled(blocks, rate * alignment.speed, rate))
        self._held, self._position = np.empty((channels, 0), np.float32), 0
        lost = accumulate((seconds / alignment.speed for _, seconds in alignment.drops), initial=0.0)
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
