"""Frames kept for later passes, and read on another recorder's clock."""

from collections.abc import Iterable, Sequence
from threading import Lock
from typing import IO

import numpy as np

from talkspurt.audio.spectra import FRAME_STEP, HOP, WINDOW
from talkspurt.recording.frames import BYTES, FRAME, PHASE_BINS, SILENT, Frames
from talkspurt.results.alignment import Alignment
from talkspurt.support.temporary import write_temporary

_TURNS_PER_FRAME = np.arange(PHASE_BINS.start, PHASE_BINS.stop, dtype=np.float32) * (HOP / WINDOW)
_MANY = 1024  # frames worth a read of their own


class Spool:
    """One recorder's frames in a temporary file, at 51 MB for an hour of one track. Any thread may read them."""

    def __init__(self, chunks: Iterable[np.ndarray], tracks: int, file: IO[bytes]) -> None:
        self._file, self._reading, length = file, Lock(), 0
        for chunk in chunks:
            write_temporary(file, chunk.view(BYTES).T.tobytes())
            length += chunk.shape[1]
        self.shape = tracks, length

    def read(self, start: int, stop: int) -> np.ndarray:
        size = self.shape[0] * FRAME.itemsize
        with self._reading:
            self._file.seek(start * size)
            content = self._file.read((stop - start) * size)
        return np.frombuffer(content, FRAME).reshape(-1, self.shape[0]).T

    def speech(self) -> np.ndarray:
        """(tracks, frames): all the probabilities of speech."""
        length = self.shape[1]
        parts = (self.read(start, min(start + _MANY, length))["speech"].copy() for start in range(0, length, _MANY))
        return np.hstack([np.empty((self.shape[0], 0), np.float16), *parts])


class OneTrack:
    """One row of some frames."""

    def __init__(self, frames: Frames, row: int) -> None:
        self._frames, self._row = frames, row
        self.shape = 1, frames.shape[1]

    def read(self, start: int, stop: int) -> np.ndarray:
        return self._frames.read(start, stop)[self._row, None]


class Aligned:
    """Several recorders side by side on the first one's clock; silent wherever one was not recording.

    Each frame is the recorder's nearest, with its phases turned by the rest of the delay.
    """

    def __init__(self, recorders: Sequence[tuple[Frames, Alignment]], length: int) -> None:
        self._recorders = recorders
        self.shape = sum(frames.shape[0] for frames, _ in recorders), length

    def read(self, start: int, stop: int) -> np.ndarray:
        return np.concatenate([_moved(*recorder, start, stop).view(BYTES) for recorder in self._recorders]).view(FRAME)


def read_padded(frames: Frames, start: int, stop: int) -> np.ndarray:
    """As `frames.read`, with silence beyond the ends."""
    return _moved(frames, Alignment(), start, stop)


def nearest_frames(
    alignment: Alignment, start: int, stop: int, step: float, length: int
) -> tuple[np.ndarray, np.ndarray]:
    """For frames of `step` seconds on the first clock: the track's own nearest of `length`, and what is left.

    The frame is -1 where the track has none.
    """
    times = (np.arange(start, stop) + 0.5) * step
    exact = alignment.track_time(times) / step - 0.5
    nearest = np.rint(exact).astype(np.intp)
    present = (nearest >= 0) & (nearest < length)
    for time, lost in alignment.drops:
        present &= (times < time) | (times >= time + lost / alignment.speed)
    return np.where(present, nearest, -1), exact - nearest


def _moved(frames: Frames, alignment: Alignment, start: int, stop: int) -> np.ndarray:
    if alignment.in_step and 0 <= start <= stop <= frames.shape[1]:
        return frames.read(start, stop)
    nearest, rest = nearest_frames(alignment, start, stop, FRAME_STEP, frames.shape[1])
    present = np.flatnonzero(nearest >= 0)
    moved = np.full((frames.shape[0], stop - start), SILENT.view(BYTES))
    skips = np.flatnonzero(np.abs(np.diff(nearest[present])) > _MANY)  # as where the first recorder was paused
    for run in np.split(present, skips + 1):
        if run.size:
            first, last = nearest[run].min(), nearest[run].max()
            moved[:, run] = frames.read(first, last + 1).view(BYTES)[:, nearest[run] - first]
    records = moved.view(FRAME)
    turns = (256 * rest[:, None].astype(np.float32)) * _TURNS_PER_FRAME
    records["phases"] += np.rint(turns).astype(np.int16).astype(np.uint8)
    return records
