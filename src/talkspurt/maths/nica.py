"""Non-negative independent component analysis by multiplicative updates.

M-NICA is by Bertrand and Moonen (2010). Its sparse forms, and the equation numbers, are those of Hamaidi,
Muma and Zoubir (2017). `energies` (Y) is (microphones, blocks) and `sources` (S) is (speakers, blocks).
"""

from collections.abc import Callable

import numpy as np

from talkspurt.maths.sparse_svd import sparse_svd
from talkspurt.support.arrays import Doubles

MAX_ROUNDS = 5000
TOLERANCE = 1e-5  # on the change of a unit-norm row in one round
VANISHED = 1e-9  # of a row's norm; an entry this small is on its way to zero

Centre = Callable[[Doubles], Doubles]


def mean(sources: Doubles) -> Doubles:
    return np.asarray(sources.mean(axis=1))


def median(sources: Doubles) -> Doubles:
    """Eq. 15. Most rows are mostly zero, and need no sort."""
    return np.array([np.median(row) if 2 * np.count_nonzero(row) >= len(row) else 0.0 for row in sources])


def decorrelate(sources: Doubles, centres: Doubles) -> tuple[Doubles, float]:
    """One round of Eqs. 16 to 19, and the sum of squared correlations that it sets out to lower.

    The small products come first, so it costs speakers^2 * blocks.
    """
    gram, sums = sources @ sources.T, sources.sum(axis=1)
    shifts = np.outer(centres, sums)
    covariance = gram - shifts - shifts.T + sources.shape[1] * np.outer(centres, centres)
    inverse = 1 / np.maximum(np.diag(covariance), 1e-12)
    scaled = inverse[:, None] * covariance
    second = np.diag(np.diag(scaled @ scaled))
    near, far = shifts * inverse + second, gram * inverse
    numerator = near @ sources + (far @ centres)[:, None]
    denominator = far @ sources + (near @ centres + 1e-300)[:, None]
    return sources * numerator / denominator, float(second.trace())


def fixed_point(sources: Doubles, centre: Centre, basis: Doubles | None = None) -> Doubles:
    """Decorrelate until nothing moves, projecting on the orthonormal rows of `basis` after each round.

    Eq. 19 follows the gradient only around the mean or around zero. Around any other median it comes to raise
    the correlation, until one row is a single spike and another is flat; there the rounds stop at the lowest.
    """
    sources = previous = unit_rows(sources)  # the update is the same at any scale of each row
    lowest = np.inf
    for _ in range(MAX_ROUNDS):
        centres = centre(sources)
        updated, correlation = decorrelate(sources, centres)
        if centre is median and centres.any() and correlation > lowest:
            return previous
        if basis is not None:
            updated = np.maximum((updated @ basis.T) @ basis, 0)
        previous, sources, lowest = sources, unit_rows(updated), correlation
        sources[sources < VANISHED] = 0
        change = sources - previous
        if np.einsum("nk,nk->n", change, change).max() < TOLERANCE**2:
            break
    return sources


def without_crosstalk(sources: Doubles) -> Doubles:
    """Where the rounds end for the unit-norm rows whose median is zero.

    Those rows stand still only once no two share a block. In a shared block all entries fall, ever more
    slowly, until the largest is left alone. This takes that last stretch in one step.
    """
    sparse = np.where(median(sources)[:, None] == 0, sources, 0)
    return unit_rows(np.where((sparse > 0) & (sparse < sparse.max(axis=0)), 0, sources))


def unit_rows(sources: Doubles) -> Doubles:
    return np.asarray(sources / np.sqrt(np.einsum("nk,nk->n", sources, sources) + 1e-300)[:, None])


def m_nica(energies: Doubles, speakers: int) -> Doubles:
    """The original: from the singular vectors, with the mean, kept in their span."""
    values, basis = np.linalg.svd(energies, full_matrices=False)[1:]
    basis = basis[:speakers] * (values[:speakers, None] > 1e-6 * values[0])
    return fixed_point(np.abs(basis), mean, basis)


def smem_nica(energies: Doubles, speakers: int) -> Doubles:
    """From the sparse singular vectors (Eq. 14), with the mean."""
    return fixed_point(np.abs(sparse_svd(energies, speakers)), mean)


def smm_nica(energies: Doubles, speakers: int) -> Doubles:
    """From the sparse singular vectors, with the median."""
    return without_crosstalk(fixed_point(np.abs(sparse_svd(energies, speakers)), median))
