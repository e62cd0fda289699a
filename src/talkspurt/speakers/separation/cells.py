"""The two resolutions at which voices are separated, and small steps on their (..., frames, bins) arrays."""

import numpy as np

from talkspurt.audio.spectra import BARK_FILTERS, HOP, RATE, band_powers
from talkspurt.maths.stft import Stft
from talkspurt.support.arrays import Complexes, Flags, Floats

LONG = Stft(2048, 4)  # 512 ms windows hold most of a room's response; voices are cancelled in these
SHORT = Stft(HOP, 2)  # 32 ms windows follow syllables; who is heard when is judged in these
SILENCE = np.float32(1e-9)  # power relative to a channel's loud moments, which stands in for digital silence
BAND = LONG.size // 256  # long bins that are judged together: 62.5 Hz


def short_bands(samples: Floats) -> Floats:
    """The (..., short frames, critical bands) powers."""
    return band_powers(SHORT.forward(samples), BARK_FILTERS)


def short_frames(seconds: float) -> int:
    return round(seconds * RATE / SHORT.hop)


def pooled(powers: Floats) -> Floats:
    """Means over each BAND of long bins. The last bin is left out."""
    return np.asarray(powers[..., :-1].reshape(*powers.shape[:-1], powers.shape[-1] // BAND, BAND) @ _MEAN)


def spread(bands: Floats) -> Floats:
    """Values of `pooled` bands at all their bins."""
    return np.concatenate([bands.repeat(BAND, axis=-1), bands[..., -1:]], axis=-1)


def critical(powers: Floats) -> Floats:
    """Long bins as the bands of `short_bands`."""
    step = LONG.size // SHORT.size
    padded = np.concatenate([powers[..., : step // 2], powers, powers[..., -step // 2 + 1 :]], axis=-1)
    return np.asarray(padded.reshape(*powers.shape[:-1], -1, step).mean(axis=-1) @ BARK_FILTERS)


def smoothed(values: Floats, axis: int, weight: float = 1) -> Floats:
    """The mean of each value and its two neighbours, which count with `weight`."""
    values = np.moveaxis(values, axis, 0)
    sums = values * np.float32(1 / weight)
    sums[1:] += values[:-1]
    sums[:-1] += values[1:]
    sums[:1] += values[:1]
    sums[-1:] += values[-1:]
    sums *= np.float32(weight / (1 + 2 * weight))
    return np.moveaxis(sums, 0, axis)


def widened(flags: Flags, before: int, after: int) -> Flags:
    """Along the last axis, also true so many places before and after each that is."""
    counts = np.cumsum(np.pad(flags, [(0, 0)] * (flags.ndim - 1) + [(after + 1, before)]), axis=-1)
    return np.asarray(counts[..., before + after + 1 :] > counts[..., : flags.shape[-1]])


def shifted(spectra: Complexes, frames: np.ndarray, lag: int) -> Complexes:
    """The frames `lag` before these. The first and last frame, which are all but silent, stand in for those beyond."""
    return spectra.take(frames - lag, axis=-2, mode="clip")


_MEAN = np.full(BAND, 1 / BAND, np.float32)
