"""Chunks of live audio, as bytes or arrays, turned into floats."""

import numpy as np
from numpy.typing import ArrayLike

from talkspurt.audio.encodings import STORED, Encoding
from talkspurt.audio.samples import LOUDEST, MAX_CHANNELS, as_floats, as_samples
from talkspurt.support.arrays import Floats
from talkspurt.support.errors import TalkspurtError

NAME = "stream"
Chunk = ArrayLike | bytes
_BYTES = (bytes, bytearray, memoryview)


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
        self._channels, self._rest = channels, b""

    def __call__(self, chunk: Chunk) -> Floats:
        """(samples,) or (channels, samples)."""
        given = self._from_bytes(chunk) if isinstance(chunk, _BYTES) else as_samples(chunk, NAME)
        if given.ndim == 2 and len(given) > MAX_CHANNELS:
            raise TalkspurtError(f"{NAME}: shape {given.shape} is not (channels, samples); transpose it")
        if self._table is not None and given.dtype == np.uint8:
            return self._table.take(given)
        samples = as_floats(given)
        if given.dtype.kind != "f":  # 16-bit values in a list or a 64-bit array would pass for digital silence
            return samples * np.float32(2**32) if given.itemsize == 8 else samples
        if not np.vdot(samples, samples) < LOUDEST**2:
            raise TalkspurtError(f"{NAME}: the chunk holds NaN or infinite samples")
        return samples

    def _from_bytes(self, chunk: bytes | bytearray | memoryview) -> np.ndarray:
        data = self._rest + bytes(chunk)
        whole = len(data) - len(data) % (self._stored.itemsize * self._channels)
        self._rest, samples = data[whole:], np.frombuffer(data, self._stored, whole // self._stored.itemsize)
        return samples if self._channels == 1 else samples.reshape(-1, self._channels).T
