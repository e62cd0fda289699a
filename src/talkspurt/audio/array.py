"""Audio that is already in memory."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from talkspurt.audio.samples import (
    BLOCK,
    MAX_CHANNELS,
    Depth,
    Span,
    as_floats,
    as_samples,
    check_limits,
    checked_rate,
    resampled,
)
from talkspurt.audio.spectra import RATE
from talkspurt.support.arrays import Floats
from talkspurt.support.errors import TalkspurtError

_DEPTHS: dict[str, Depth] = {
    "u1": "u8",
    "i1": "u8",
    "u2": "s16",
    "i2": "s16",
    "u4": "s32",
    "i4": "s32",
    "f2": "f32",
    "f4": "f32",
}
_USUAL_PEAKS = (2.0**-16, 2.0**24)  # outside these, powers would underflow or overflow in float32


class ArrayChannels:
    """A (samples,) or (channels, samples) array, which is never copied whole or changed."""

    count: int
    _samples: np.ndarray
    rate: float
    depth: Depth
    _scale: float
    missing: Sequence[Span] = ()

    def __init__(self, audio: ArrayLike, sample_rate: float | None, name: str) -> None:
        samples, self.rate = as_samples(audio, name), checked_rate(sample_rate, name)
        if not samples.size:
            raise TalkspurtError(f"{name}: is empty")
        samples = np.atleast_2d(samples)
        self.count, length = samples.shape
        if self.count > length and length <= MAX_CHANNELS:
            raise TalkspurtError(
                f"{name}: shape {samples.shape} has its axes swapped; transpose it to (channels, samples)"
            )
        check_limits(name, self.rate, self.count, length / self.rate)
        peak = float(np.abs(as_floats(np.array([samples.min(), samples.max()]))).max())
        if not np.isfinite(peak):
            raise TalkspurtError(f"{name}: holds NaN or infinite samples")
        # 16-bit values in a wider integer type, for one, would otherwise pass for digital silence.
        self._scale = 1 if not peak or _USUAL_PEAKS[0] < peak < _USUAL_PEAKS[1] else 1 / peak
        self._samples, self.depth = samples, _DEPTHS.get(samples.dtype.str[1:], "f64")
        self.duration = length / self.rate

    def blocks(self, rate: float = RATE, kind: DTypeLike = np.float32) -> Iterator[Floats]:
        starts = range(0, self._samples.shape[1], BLOCK)
        blocks = (as_floats(self._samples[:, start : start + BLOCK], kind) for start in starts)
        if self._scale != 1 and kind == np.float32:  # editing asks for more precision, and keeps the level
            blocks = (block * self._scale for block in blocks)
        return resampled(blocks, self.rate, rate)
