"""What files and arrays have in common: limits, scaling to floats, and resampling to RATE."""

from collections.abc import Iterable, Iterator, Sequence
from numbers import Real
from typing import Any, Literal, Protocol

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from talkspurt.audio.spectra import RATE
from talkspurt.support.arrays import Floats
from talkspurt.support.errors import TalkspurtError

BLOCK = 1 << 16  # samples per channel, roughly, that a source yields at once
MAX_CHANNELS = 64
MAX_HOURS = 100
LOUDEST = 1e12  # beyond this, float samples are garbage, and their powers overflow
RATES = range(4_000, 768_001)  # Hz
Depth = Literal["u8", "s16", "s24", "s32", "f32", "f64", "lossy"]
Span = tuple[float, float]  # start and end, in seconds


class Channels(Protocol):
    """Channels on one clock that can be read again and again: an array, or one audio stream of a file."""

    count: int

    @property
    def duration(self) -> float:
        """Seconds; an estimate, or 0, until the blocks have been read to their end."""
        ...

    def blocks(self) -> Iterator[Floats]:
        """Consecutive (count, samples) blocks at RATE, from time zero."""
        ...


class Recorded(Channels, Protocol):
    """Channels as they were stored, which editing can also have at another rate and in full precision."""

    rate: float
    depth: Depth
    missing: Sequence[Span] = ()  # what salvage found to be lost; complete once the blocks have been read

    def blocks(self, rate: float = RATE, kind: DTypeLike = np.float32) -> Iterator[Floats]: ...


def check_limits(name: str, rate: float, channels: int, seconds: float) -> None:
    """Refuse audio beyond the limits above."""
    if not RATES[0] <= rate <= RATES[-1]:
        raise TalkspurtError(f"{name}: a sample rate of {rate:g} Hz is outside {RATES[0]} to {RATES[-1]} Hz")
    if channels > MAX_CHANNELS:
        raise TalkspurtError(f"{name}: {channels} channels are more than the limit of {MAX_CHANNELS}")
    if seconds > MAX_HOURS * 3600:
        raise TalkspurtError(f"{name}: {seconds / 3600:.0f} hours are more than the limit of {MAX_HOURS}")


def checked_rate(sample_rate: float | None, name: str) -> float:
    """The rate that a caller gave for an array."""
    if sample_rate is None:
        raise TalkspurtError(f"{name}: an array needs its sample_rate")
    if not isinstance(sample_rate, Real):
        raise TalkspurtError(f"{name}: sample_rate must be a number of hertz, not {sample_rate!r}")
    check_limits(name, float(sample_rate), 1, 0)
    return float(sample_rate)


def as_samples(audio: ArrayLike, name: str) -> np.ndarray:
    """What a caller gave, as real numbers shaped (samples,) or (channels, samples)."""
    try:
        samples = np.asarray(audio)
    except (ValueError, TypeError, RuntimeError) as error:
        raise TalkspurtError(f"{name}: not an array of samples ({error})") from error
    if samples.dtype.kind not in "fiu" or samples.ndim not in (1, 2):
        raise TalkspurtError(
            f"{name}: samples must be real numbers shaped (samples,) or (channels, samples), "
            f"not {type(audio).__name__} of {samples.dtype} shaped {samples.shape}"
        )
    return samples


def as_floats(samples: np.ndarray, kind: DTypeLike = np.float32) -> Floats:
    """Samples as floats, with integers scaled by their type to [-1, 1)."""
    if samples.dtype.kind == "f":
        return samples.astype(kind, copy=False)
    floats = np.multiply(samples, 2.0 ** (1 - 8 * samples.itemsize), dtype=kind, order="C")
    return floats - np.float32(1) if samples.dtype.kind == "u" else floats


class Resampler:
    """Takes consecutive (channels, samples) blocks from one rate to another, with no delay."""

    def __init__(self, rate: float, wanted: float) -> None:
        self._rates = rate, wanted
        self._channels: list[Any] = []  # one for each is quicker than interleaving

    def __call__(self, block: Floats, *, last: bool = False) -> Floats:
        if self._rates[0] == self._rates[1]:
            return block
        if not self._channels:
            import soxr

            self._channels = [soxr.ResampleStream(*self._rates, 1, block.dtype) for _ in block]
        return np.stack([each.resample_chunk(row, last) for each, row in zip(self._channels, block, strict=True)])


def resampled(blocks: Iterable[Floats], rate: float, wanted: float) -> Iterator[Floats]:
    """Blocks at `rate`, as blocks at the `wanted` rate."""
    resampler, block = Resampler(rate, wanted), None
    for block in blocks:
        yield resampler(block)
    if block is not None and rate != wanted:
        yield resampler(block[:, :0], last=True)


def side_by_side(parts: Sequence[Iterator[Floats]], counts: Sequence[int]) -> Iterator[Floats]:
    """All `parts`, of so many channels each, in common blocks. One that ends early goes on in silence."""
    if len(parts) == 1:
        yield from parts[0]
        return
    readers = [filter(np.size, part) for part in parts]
    held = [np.empty((count, 0), np.float32) for count in counts]
    while True:
        held = [rest if rest.size else next(more, rest) for rest, more in zip(held, readers, strict=True)]
        size = min((rest.shape[1] for rest in held if rest.size), default=0)
        if not size:
            return
        yield np.concatenate(
            [rest[:, :size] if rest.size else np.zeros((len(rest), size), np.float32) for rest in held]
        )
        held = [rest[:, size:] for rest in held]
