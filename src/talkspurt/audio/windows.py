"""Running a network of finite reach over a stream of frames, so that the joins do not show."""

from collections.abc import Callable, Iterable, Iterator

import numpy as np

from talkspurt.support.arrays import Floats
from talkspurt.support.cores import mapped


def overlapping(chunks: Iterable[Floats], size: int, context: int) -> Iterator[tuple[Floats, slice]]:
    """Regroup (rows, frames, ...) chunks into windows, each with the slice of its frames to keep.

    The kept parts tile the stream. They are `size` frames long, except the last, and have `context` frames
    on each side wherever the stream has them.
    """
    held: list[Floats] = []
    frames = before = 0
    for chunk in chunks:
        held.append(chunk)
        frames += chunk.shape[1]
        while frames > before + size + context:
            joined = np.concatenate(held, axis=1)
            yield joined[:, : before + size + context], slice(before, before + size)
            held = [joined[:, before + size - context :]]
            frames, before = held[0].shape[1], context
    if frames:
        yield np.concatenate(held, axis=1), slice(before, frames)


def scored(chunks: Iterable[Floats], size: int, context: int, score: Callable[[Floats, slice], Floats]) -> Floats:
    """The `score` of each window's kept frames, joined along the last axis. Windows may be scored side by side."""
    parts = list(mapped(lambda each: score(*each), overlapping(chunks, size, context)))
    return np.concatenate(parts, axis=-1) if parts else np.empty(0, np.float32)
