"""What libsndfile reads and FFmpeg cannot: the other byte order, telephone codecs, and formats of speech research."""

from collections.abc import Iterator, Sequence

import numpy as np
import soundfile
from numpy.typing import DTypeLike

from talkspurt.audio.decoding.content import Cursor
from talkspurt.audio.decoding.losses import Losses
from talkspurt.audio.decoding.media import MediaFile, UnknownFormat
from talkspurt.audio.interrupts import uninterrupted
from talkspurt.audio.samples import BLOCK, Depth, Span, check_limits, resampled
from talkspurt.audio.spectra import RATE
from talkspurt.support.arrays import Floats
from talkspurt.support.files import unreadable

_DEPTHS: dict[str, Depth] = {  # all other codecs give 16 bits
    "PCM_S8": "u8", "PCM_U8": "u8", "PCM_24": "s24", "DWVW_24": "s24", "PCM_32": "s32", "FLOAT": "f32", "DOUBLE": "f64",
}  # fmt: skip
_GSM_BYTES, _GSM_SAMPLES = 65, 320  # in a block of a WAV file


class SndfileChannels:
    missing: Sequence[Span] = ()

    def __init__(self, media: MediaFile) -> None:
        self._media = media
        with self._open(_Reader(media.content)) as file:
            self.count: int = file.channels
            self.rate, self.depth, self._length = float(file.samplerate), _DEPTHS.get(file.subtype, "s16"), file.frames
            if media.layout and file.subtype == "GSM610" and file.format in ("WAV", "W64"):
                # libsndfile takes the pad byte after an odd number of blocks for one more.
                self._length = min(self._length, media.layout.size // _GSM_BYTES * _GSM_SAMPLES)
        if not self._length:
            raise UnknownFormat
        self.duration = round(self._length / self.rate, 9)
        check_limits(media.name, self.rate, self.count, self.duration)

    def _open(self, reader: "_Reader") -> soundfile.SoundFile:
        try:
            with uninterrupted():
                return soundfile.SoundFile(reader)
        except RuntimeError as error:
            raise UnknownFormat from error

    def blocks(self, rate: float = RATE, kind: DTypeLike = np.float32) -> Iterator[Floats]:
        return resampled(self._stored_blocks(kind), self.rate, rate)

    def _stored_blocks(self, kind: DTypeLike) -> Iterator[Floats]:
        reader, losses = _Reader(self._media.content), Losses(self._media)
        try:
            with self._open(reader) as file:
                for first in range(0, self._length, BLOCK):
                    with uninterrupted():
                        block = file.read(size := min(BLOCK, self._length - first), np.dtype(kind).name, always_2d=True)
                    if reader.error:
                        raise unreadable(self._media.name, reader.error)
                    if len(block) < size:
                        raise self._media.damaged(f"it cannot be decoded at {(first + len(block)) / self.rate:.1f} s")
                    yield losses.finite(block.T.copy(), first / self.rate, self.rate)
        except (RuntimeError, UnknownFormat) as error:
            raise self._media.damaged("it cannot be decoded") from error
        self.missing = losses.spans + self._media.missing_end(self.duration)


class _Reader(Cursor):
    """Keeps a read's error: one that is raised in libsndfile's callbacks is printed and lost."""

    error: OSError | None = None

    def read(self, size: int) -> bytes:
        try:
            return super().read(size)
        except OSError as error:
            self.error = error
            return b""
