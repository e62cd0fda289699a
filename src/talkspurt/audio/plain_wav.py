"""Sound 16-bit WAV files, read by the standard library.

FFmpeg searches such files for compressed audio in disguise, which takes five times as long as detecting in a
short one.
"""

import wave
from collections.abc import Iterator, Sequence
from typing import IO

import numpy as np
from numpy.typing import DTypeLike

from talkspurt.audio.samples import BLOCK, Depth, Span, as_floats, check_limits, resampled
from talkspurt.audio.spectra import RATE
from talkspurt.support.arrays import Floats
from talkspurt.support.errors import TalkspurtError
from talkspurt.support.files import unreadable


class PlainWav:
    """Raises wave.Error if the file is anything else."""

    depth: Depth = "s16"
    missing: Sequence[Span] = ()

    def __init__(self, file: IO[bytes], name: str) -> None:
        file.seek(0)
        try:
            header = wave.Wave_read(file)
        except (EOFError, RuntimeError) as error:  # the latter for a chunk that overruns the file
            raise wave.Error from error
        if header.getsampwidth() != 2 or not header.getnframes():
            raise wave.Error
        self._file, self._name, self._start, self._length = file, name, file.tell(), header.getnframes()
        self.count, self.rate = header.getnchannels(), float(header.getframerate())
        self.duration = round(self._length / max(self.rate, 1), 9)
        check_limits(name, self.rate, self.count, self.duration)

    def blocks(self, rate: float = RATE, kind: DTypeLike = np.float32) -> Iterator[Floats]:
        return resampled((as_floats(self._read(at), kind) for at in range(0, self._length, BLOCK)), self.rate, rate)

    def _read(self, first: int) -> np.ndarray:
        size = 2 * self.count * min(BLOCK, self._length - first)
        try:
            self._file.seek(self._start + 2 * self.count * first)
            data = self._file.read(size)
        except OSError as error:
            raise unreadable(self._name, error) from error
        if len(data) < size:
            raise TalkspurtError(f"{self._name}: the file is damaged: it is cut short")
        return np.frombuffer(data, "<i2").reshape(-1, self.count).T
