"""The one short-time transform and its band filters.

Frame k describes samples [k, k + 1) * HOP: its window is centred on that span, so n samples give
ceil(n / HOP) frames. Spectra and bands are laid out (..., frames, bins) and (..., frames, bands).
"""

from collections.abc import Iterable, Iterator

import numpy as np

from talkspurt.support.arrays import Complexes, Floats

RATE = 16_000  # Hz; all analysis runs at this rate
WINDOW = 512  # samples
HOP = 256  # samples
FRAME_STEP = HOP / RATE  # seconds
BANDS = 64
BARK_BANDS = 22

_MARGIN = (WINDOW - HOP) // 2  # samples that a window reaches beyond its frame, on each side
FIRST_BIN = 2  # a periodic Hann window confines a DC offset to bins 0 and 1
_BATCH = 512  # frames transformed at once, over all channels, so that the work stays in the cache


def hann(size: int) -> Floats:
    return np.hanning(size + 1)[:-1].astype(np.float32)


def _mel_filters() -> Floats:
    """(bins, BANDS) triangles, evenly spaced in mel, each summing to one."""
    hertz = np.fft.rfftfreq(WINDOW, 1 / RATE)
    mel = np.log1p(hertz / 700)
    edges = np.linspace(mel[FIRST_BIN - 1], mel[-1], BANDS + 2)
    filters = np.maximum(0, 1 - np.abs(mel[:, None] - edges[1:-1]) / (edges[1] - edges[0]))
    filters[:FIRST_BIN] = 0
    return np.asarray(filters / filters.sum(axis=0), np.float32)


def _bark_filters() -> Floats:
    """(bins, BARK_BANDS) means over Zwicker's critical bands; the last one ends at 8 kHz."""
    edges = [100, 200, 300, 400, 510, 630, 770, 920, 1080, 1270, 1480, 1720, 2000, 2320, 2700, 3150, 3700, 4400]
    bands = np.searchsorted([*edges, 5300, 6400, 7700], np.fft.rfftfreq(WINDOW, 1 / RATE), side="right")
    filters = np.eye(BARK_BANDS, dtype=np.float32)[bands]
    filters[:FIRST_BIN] = 0
    return filters / filters.sum(axis=0)


HANN = hann(WINDOW)
MEL_FILTERS = _mel_filters()
BARK_FILTERS = _bark_filters()


def _mel_groups() -> Iterator[tuple[slice, slice, Floats]]:
    """The bins, bands and weights of each sixteen mel bands, which leaves out most of the filters' zeros."""
    for first in range(0, BANDS, 16):
        used = np.flatnonzero(MEL_FILTERS[:, first : first + 16].any(axis=1))
        bins, bands = slice(used[0], used[-1] + 1), slice(first, first + 16)
        yield bins, bands, MEL_FILTERS[bins, bands].copy()


_MEL_GROUPS = list(_mel_groups())
# glibc hands freed memory back to the system, to be faulted in again, unless a larger block of up to 32 MiB was freed
# before. In a fresh process that adds a fifth to a call's time. This block is never touched, so it costs nothing.
np.empty(31 << 20, np.uint8)


def stream_spectra(blocks: Iterable[Floats]) -> Iterator[Complexes]:
    """Spectra of consecutive (..., samples) blocks, a few frames at a time, whatever the blocks' sizes."""
    pending: Floats | None = None
    for block in blocks:
        step = max(16, _BATCH * block.shape[-1] // max(block.size, 1)) * HOP
        for start in range(0, block.shape[-1], step):
            if pending is None:
                pending = block[..., :1].repeat(_MARGIN, axis=-1)
            elif pending.shape[-1] >= max(step, WINDOW):
                spectra = _transform(pending)
                pending = pending[..., spectra.shape[-2] * HOP :]
                yield spectra
            pending = np.concatenate([pending, block[..., start : start + step]], axis=-1)
    if pending is not None:
        missing = -(pending.shape[-1] - _MARGIN) % HOP + _MARGIN
        yield _transform(np.concatenate([pending, pending[..., -1:].repeat(missing, axis=-1)], axis=-1))


def _transform(samples: Floats) -> Complexes:
    samples = np.ascontiguousarray(samples)
    *leading, length = samples.shape
    shape, strides = (*leading, (length - WINDOW) // HOP + 1, WINDOW), samples.strides
    frames = np.ndarray(shape, samples.dtype, samples.data, 0, (*strides[:-1], HOP * strides[-1], strides[-1]))
    # With the default norm NumPy scales by an integer 1, which sends float32 input down its float64 loop.
    spectra: Complexes = np.fft.rfft(frames * HANN, norm="ortho")  # type: ignore[assignment]
    return spectra


def band_powers(spectra: Complexes, filters: Floats = MEL_FILTERS) -> Floats:
    """The mean power in each band."""
    powers = np.abs(spectra)
    powers *= powers
    if filters is not MEL_FILTERS:
        return powers @ filters
    found = np.empty((*powers.shape[:-1], BANDS), powers.dtype)
    for bins, bands, weights in _MEL_GROUPS:
        np.matmul(powers[..., bins], weights, out=found[..., bands])
    return found


def stream_bands(blocks: Iterable[Floats], filters: Floats = MEL_FILTERS) -> Iterator[Floats]:
    """The band powers of consecutive (..., samples) blocks, a few frames at a time."""
    return (band_powers(spectra, filters) for spectra in stream_spectra(blocks))


def bands_of(samples: Floats, filters: Floats = MEL_FILTERS) -> Floats:
    """The band powers of a whole, non-empty (..., samples) array."""
    return np.concatenate(list(stream_bands([samples], filters)), axis=-2)
