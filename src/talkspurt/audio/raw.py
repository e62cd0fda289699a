"""Chunks of live audio, as bytes or arrays, turned into floats."""

import numpy as np
from numpy.typing import ArrayLike

from talkspurt.audio.encodings import STORED, Encoding
from talkspurt.audio.samples import LOUDEST, MAX_CHANNELS, as_floats, as_samples
from talkspurt.support.arrays import Floats
from talkspurt.support.errors import TalkspurtError

NAME = "stream"
Chunk = ArrayLike | bytes
_BYTES, _FLOATS = (bytes, bytearray, memoryview), np.dtype(np.float32)


def _companded(encoding: Encoding) -> Floats | None:
    """The sample for each byte of ITU-T G.711, which holds a sign, three bits of exponent and four of mantissa."""
    if encoding not in ("mulaw", "alaw"):
        return None
    codes = np.arange(256) ^ (0x7F if encoding == "mulaw" else 0x55)
    exponent, mantissa = codes >> 4 & 7, codes & 15
    if encoding == "mulaw":
        size = ((8 * mantissa + 132) << exponent) - 132
    else:
        size = (16 * mantissa + 8 + 256 * (exponent > 0)) << np.maximum(exponent - 1, 0)
    return (np.where(codes > 127, size, -size) / 32768).astype(np.float32)


class Decoder:
    """Bytes are in `encoding`, with `channels` interleaved, and may be cut anywhere. Arrays go by their own type."""

    def __init__(self, encoding: Encoding = "s16le", channels: int = 1) -> None:
        if encoding not in STORED:
            raise TalkspurtError(f"no encoding {encoding!r}; choose from {', '.join(STORED)}")
        self._stored, self._table = np.dtype(STORED[encoding]), _companded(encoding)
        self._interleaved = channels
        self._channels = 0  # in the chunks so far
        self.rest = b""  # the start of a sample that the next chunk completes

    def __call__(self, chunk: Chunk) -> Floats:
        """(samples,) or (channels, samples), with as many channels as before. A refused chunk changes nothing."""
        rest = self.rest
        if type(chunk) is np.ndarray and chunk.ndim == 1 and chunk.dtype == _FLOATS:
            samples = _checked(chunk)
        elif isinstance(chunk, _BYTES):
            given, rest = self._from_bytes(chunk)
            samples = self._scaled(given)
        else:
            samples = self._scaled(as_samples(chunk, NAME))
        if (channels := 1 if samples.ndim == 1 else len(samples)) != self._channels and samples.size:
            self._take_channels(channels, samples.shape)
        self.rest = rest
        return samples

    def _take_channels(self, channels: int, shape: tuple[int, ...]) -> None:
        if channels > MAX_CHANNELS:
            raise TalkspurtError(f"{NAME}: shape {shape} is not (channels, samples); transpose it")
        if self._channels:
            raise TalkspurtError(f"{NAME}: a chunk shaped {shape} follows ones of {self._channels} channels")
        self._channels = channels

    def _scaled(self, given: np.ndarray) -> Floats:
        if self._table is not None and given.dtype == np.uint8:
            return self._table.take(given)
        samples = as_floats(given)
        if given.dtype.kind == "f":
            return _checked(samples)
        # 16-bit values in a list or a 64-bit array would pass for digital silence.
        return samples * np.float32(2**32) if given.itemsize == 8 else samples

    def _from_bytes(self, chunk: bytes | bytearray | memoryview) -> tuple[np.ndarray, bytes]:
        data, size = self.rest + bytes(chunk), self._stored.itemsize
        whole = len(data) - len(data) % (size * self._interleaved)
        samples = np.frombuffer(data, self._stored, whole // size)
        return samples if self._interleaved == 1 else samples.reshape(-1, self._interleaved).T, data[whole:]


def _checked(samples: Floats) -> Floats:
    if not float(np.vdot(samples, samples)) < LOUDEST**2:
        raise TalkspurtError(f"{NAME}: the chunk holds NaN or infinite samples")
    return samples
