"""Non-negative unmixing with known signatures and known noise."""

import numpy as np

from talkspurt.support.arrays import Floats


def unmix(powers: Floats, signatures: Floats, noise: Floats, rounds: int) -> Floats:
    """The (bands, sources, frames) activations for which `signatures @ activations + noise` fits `powers`.

    `powers` is (bands, tracks, frames), `signatures` (bands, tracks, sources) and `noise` (bands, tracks, 1),
    all positive. Each round is a multiplicative update that lowers the generalised Kullback-Leibler
    divergence (Lee and Seung, 2001).
    """
    weights = np.ascontiguousarray((signatures / signatures.sum(axis=1, keepdims=True)).swapaxes(1, 2))
    activations = weights @ powers / signatures.shape[2]
    ratios, factors = np.empty_like(powers), np.empty_like(activations)
    for _ in range(rounds):
        np.matmul(signatures, activations, out=ratios)
        ratios += noise
        np.divide(powers, ratios, out=ratios)
        np.matmul(weights, ratios, out=factors)
        activations *= factors
    return np.asarray(activations)
