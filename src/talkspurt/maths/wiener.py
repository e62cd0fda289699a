"""The multichannel Wiener filter for sources with full-rank spatial covariances (Duong, Vincent and Gribonval, 2010).

In each cell the channels x are Gaussian with the covariance S = sum over sources of v R, plus the noise on its
diagonal. R belongs to a source and a bin, and the variance v to a source and a cell. Matrices are small and cells are
many, so the matrices' axes come first and every step is one operation on all cells.
"""

from itertools import combinations

import numpy as np

from talkspurt.support.arrays import Complexes, Floats

_LOADING = 3e-5  # of the diagonal, which keeps the inverse within single precision


def wiener_step(
    spectra: Complexes, covariances: Complexes, variances: Floats, noise: Floats
) -> tuple[Complexes, Floats]:
    """Each source's expected image v R S⁻¹ x on all channels, and the factor that makes its variance likelier.

    Args:
        spectra: (channels, frames, bins).
        covariances: (sources, channels, channels, bins).
        variances: (sources, frames, bins).
        noise: (channels, bins), above zero.
    """
    channels = range(len(spectra))
    pairs = list(combinations(channels, 2))
    diagonals = np.ascontiguousarray(covariances[:, channels, channels].real)
    diagonal = [_weighted(diagonals[:, row] * np.float32(1 + _LOADING), variances) + noise[row] for row in channels]
    as_complex = variances.astype(np.complex64)
    upper = {pair: _weighted(covariances[:, pair[0], pair[1]], as_complex) for pair in pairs}
    _invert(diagonal, upper)

    whitened = np.stack([diagonal[row] * spectra[row] for row in channels])
    for (row, column), entry in upper.items():
        whitened[row] += entry * spectra[column]
        whitened[column] += entry.conj() * spectra[row]
    images = covariances[:, :, 0, None] * whitened[0]
    for column in channels[1:]:
        images += covariances[:, :, column, None] * whitened[column]

    seen = (images * whitened.conj()).real.sum(axis=1)
    expected = sum(diagonals[:, row, None] * diagonal[row] for row in channels)
    for (row, column), entry in upper.items():
        expected += (2 * covariances[:, column, row, None] * entry).real
    images *= as_complex[:, None]
    least = _LOADING * sum(diagonals[:, row, None] * diagonal[row] for row in channels) + 1e-30  # against rounding
    return images, np.maximum(seen, 0) / np.maximum(expected, least)


def _weighted(entries: np.ndarray, variances: np.ndarray) -> np.ndarray:
    total: np.ndarray = entries[0] * variances[0]
    for entry, variance in zip(entries[1:], variances[1:], strict=True):
        total += entry * variance
    return total


def _invert(diagonal: list[np.ndarray], upper: dict[tuple[int, int], np.ndarray]) -> None:
    """Invert positive definite Hermitian matrices in place, by sweeping each pivot, which leaves minus the inverse."""
    for pivot in range(len(diagonal)):
        others = [row for row in range(len(diagonal)) if row != pivot]
        scale = 1 / diagonal[pivot]
        column = {row: upper[row, pivot] if row < pivot else upper[pivot, row].conj() for row in others}
        scaled = {row: column[row] * scale for row in others}
        for row in others:
            mirrored = column[row].conj()
            diagonal[row] -= (scaled[row] * mirrored).real
            for earlier in others[: others.index(row)]:
                upper[earlier, row] -= scaled[earlier] * mirrored
            upper[min(row, pivot), max(row, pivot)] = scaled[row] if row < pivot else scaled[row].conj()
        diagonal[pivot] = -scale
    for entry in (*diagonal, *upper.values()):
        np.negative(entry, out=entry)
