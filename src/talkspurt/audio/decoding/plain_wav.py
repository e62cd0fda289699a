"""16-bit WAV files, whose samples need no decoder.

FFmpeg searches such files for compressed audio in disguise, which takes five times as long as detecting in a
short one. libsndfile takes three times as long as this to read one, and must first be loaded.
"""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import DTypeLike

from talkspurt.audio.decoding.media import MediaFile
from talkspurt.audio.samples import BLOCK, Depth, Span, as_floats, check_limits, resampled
from talkspurt.audio.spectra import RATE
from talkspurt.support.arrays import Floats
from talkspurt.support.files import unreadable


class PlainWav:
    depth: Depth = "s16"

    def __init__(self, media: MediaFile) -> None:
        assert media.layout
        self._media, self._start = media, media.layout.start
        self.count, self.rate = media.layout.channels, float(media.layout.rate)
        self._length = media.layout.size // (2 * self.count)
        self.duration = round(self._length / max(self.rate, 1), 9)
        self.missing: Sequence[Span] = media.missing_end(self.duration)
        check_limits(media.name, self.rate, self.count, self.duration)

    def blocks(self, rate: float = RATE, kind: DTypeLike = np.float32) -> Iterator[Floats]:
        return resampled((as_floats(self._read(at), kind) for at in range(0, self._length, BLOCK)), self.rate, rate)

    def _read(self, first: int) -> np.ndarray:
        size = 2 * self.count * min(BLOCK, self._length - first)
        try:
            data = self._media.content.read(self._start + 2 * self.count * first, size)
        except OSError as error:
            raise unreadable(self._media.name, error) from error
        if len(data) < size:
            raise self._media.damaged("it shrank while it was read")
        return np.frombuffer(data, "<i2").reshape(-1, self.count).T
