"""What the editing commands share: walking through a tape, and gain curves."""

from collections.abc import Iterator

import numpy as np

from talkspurt.audio.samples import BLOCK
from talkspurt.recording.placed import AlignedReader, PlacedSource
from talkspurt.support import progress
from talkspurt.support.arrays import Doubles


def walk(reel: PlacedSource, tape: AlignedReader) -> Iterator[tuple[int, np.ndarray]]:
    """Each block up to the tape's end, with the number of its first sample."""
    start = 0
    while not tape.ended or start < tape.length:
        block = tape.read(start, start + BLOCK)
        yield start, block[:, : max(tape.length - start, 0)] if tape.ended else block
        start += BLOCK
        progress.report("Writing", start / reel.rate, reel.source.duration)


class GainCurve:
    """1 inside disjoint, sorted spans, falling to 0 along half a cosine in the `fade` seconds outside them."""

    def __init__(self, spans: Doubles, fade: float, rate: int) -> None:
        edges = np.stack([np.floor(spans[:, 0] * rate + 1e-6), np.ceil(spans[:, 1] * rate - 1e-6)], axis=1)
        self._starts, self._stops = edges.astype(np.int64).T.copy()
        self._fade = round(fade * rate)
        self._ramp = np.sin(np.pi / 2 * np.arange(1, self._fade + 1) / (self._fade + 1), dtype=np.float32) ** 2

    def __call__(self, start: int, count: int) -> np.ndarray:
        """The curve for `count` samples from `start`."""
        curve, fade = np.zeros(count, np.float32), self._fade
        near = slice(np.searchsorted(self._stops, start - fade), np.searchsorted(self._starts, start + count + fade))
        for first, stop in zip(self._starts[near] - start, self._stops[near] - start, strict=True):
            curve[max(first, 0) : max(stop, 0)] = 1
            for at, ramp in ((first - fade, self._ramp), (stop, self._ramp[::-1])):
                part = curve[max(at, 0) : max(at + fade, 0)]
                np.maximum(part, ramp[max(-at, 0) :][: len(part)], out=part)
        return curve
