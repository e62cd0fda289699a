"""The SVD with sparse right singular vectors of Hamaidi, Muma and Zoubir (2017), Eqs. 5 to 13."""

import numpy as np

from talkspurt.support.arrays import Doubles

MAX_ROUNDS = 100  # the BIC can hop between two thresholds for ever
TOLERANCE = 1e-9  # on the change in u


def sparse_svd(energies: Doubles, layers: int) -> Doubles:
    """The (layers, blocks) sparse right singular vectors of `energies` (Y), each of norm 1 or all zero."""
    rest, vectors = energies.copy(), np.zeros((layers, energies.shape[1]))
    exhausted = 1e-12 * np.vdot(energies, energies)
    for vector in vectors:
        total = float(np.vdot(rest, rest))
        if total <= exhausted:
            break
        left = np.linalg.eigh(rest @ rest.T)[1][:, -1]  # Eq. 5
        for _ in range(MAX_ROUNDS):
            projection = left @ rest
            threshold = bic_threshold(projection, total, len(rest))
            vector[:] = np.sign(projection) * np.maximum(np.abs(projection) - threshold, 0)  # Eq. 10
            if not vector.any():
                return vectors
            vector /= np.linalg.norm(vector)
            previous, layer = left, rest @ vector
            left = layer / np.linalg.norm(layer)
            if np.linalg.norm(left - previous) < TOLERANCE:
                break
        rest -= np.outer(layer, vector)  # Eqs. 11 to 13
    return vectors


def bic_threshold(projection: Doubles, total: float, microphones: int) -> float:
    """The threshold lambda / 2 that minimises the BIC of Eq. 9, for z = Y'u and `total` = |Y|^2.

    The residual at threshold t is |Y|^2 - |z|^2 + sum(min(|z|, t)^2). Between two neighbouring |z| it only
    grows while the count of Eq. 8 stays, so zero and the |z| themselves are the only candidates.
    """
    blocks = len(projection)
    candidates = np.concatenate([[0], np.sort(np.abs(projection))])
    squares = candidates**2
    below = np.cumsum(squares)
    variance = max(total - below[-1], 1e-14 * total) / (blocks * (microphones - 1))
    above = np.arange(blocks, -1, -1)  # among equal candidates, right for the last, which is the one to win
    criterion = (below + above * squares) / variance + np.log(microphones * blocks) * above
    return float(candidates[criterion.argmin()])
