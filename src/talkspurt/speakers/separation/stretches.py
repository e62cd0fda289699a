"""Tracks of different rates, regrouped into overlapping stretches of whole seconds."""

from collections.abc import Generator, Iterable, Sequence
from typing import NamedTuple

import numpy as np

from talkspurt.recording.placed import Blocks
from talkspurt.support.arrays import Doubles, Flags


class Stretch(NamedTuple):
    """`blocks` begin at second `start`. The seconds from `first` to `stop` are its own, and the rest is margin."""

    blocks: Blocks
    start: int
    first: int
    stop: int

    def holds(self, times: Doubles) -> Flags:
        return (times >= self.first) & (times < self.stop)

    def kept(self, block: np.ndarray, rate: int) -> np.ndarray:
        return block[:, (self.first - self.start) * rate : (self.stop - self.start) * rate]


def stretches(stream: Iterable[Blocks], rates: Sequence[int], seconds: int, margin: int) -> Generator[Stretch]:
    """Stretches whose own `seconds` tile the stream, with a `margin` on each side wherever the stream has it."""
    held: list[Blocks] = []
    start = first = 0
    for blocks in stream:
        held.append(blocks)
        while sum(each[0].shape[1] for each in held) > (first - start + seconds + margin) * rates[0]:
            joined = list(zip(_joined(held), rates, strict=True))
            stop = first + seconds
            yield Stretch([block[:, : (stop + margin - start) * rate] for block, rate in joined], start, first, stop)
            held = [[block[:, (stop - margin - start) * rate :].copy() for block, rate in joined]]
            start, first = stop - margin, stop
    if held:
        yield Stretch(_joined(held), start, first, first + seconds + margin + 1)


def _joined(held: list[Blocks]) -> Blocks:
    return [np.concatenate(parts, axis=1) for parts in zip(*held, strict=True)]
