"""Convolutive non-negative sparse coding (Wang, 2008), and online learning of its dictionary (Wang et al., 2011).

Time is on the last axis: a `signal` X is (bands, frames), `activations` A are (atoms, frames), and a `dictionary`
D is (range, bands, atoms). The cost is Eq. 7 of Teng and Jia (2013), with `sparsity` for lambda:

    |X - sum_r D[r] @ (A shifted right by r)|^2 + sparsity * sum(A)

Atoms have norm 1, or their scale would evade the penalty. A sparsity of 0 gives convolutive NMF.
"""

from collections.abc import Iterator
from itertools import count, islice

import numpy as np

from talkspurt.support.arrays import Floats

_TINY = 1e-12  # keeps quotients finite, and activations clear of the slow subnormal numbers
_DICTIONARY_ROUNDS = 8  # multiplicative updates of the dictionary for each piece


def unit_atoms(dictionary: Floats) -> Floats:
    """The dictionary with each atom scaled to norm 1."""
    return dictionary / (np.sqrt(np.einsum("rba,rba->a", dictionary, dictionary)) + np.float32(_TINY))


def reconstruct(dictionary: Floats, activations: Floats) -> Floats:
    """The signal that the activations describe (Eq. 4)."""
    parts = (dictionary.reshape(-1, len(activations)) @ activations).reshape(*dictionary.shape[:2], -1)
    for shift in range(1, len(parts)):
        parts[0, :, shift:] += parts[shift, :, :-shift]
    return parts[0]


def cost(signal: Floats, estimate: Floats, activations: Floats, sparsity: float) -> float:
    """The cost of `activations`, whose reconstruction is `estimate`."""
    errors = signal - estimate
    totals = activations @ np.ones(activations.shape[1], np.float32)
    return float(np.einsum("bt,bt->b", errors, errors).sum(dtype=float) + sparsity * totals.sum(dtype=float))


def code(signal: Floats, dictionary: Floats, sparsity: float, rounds: int) -> Floats:
    """The activations after so many rounds."""
    return next(islice(coding(signal, dictionary, sparsity), rounds, None))


def coding(signal: Floats, dictionary: Floats, sparsity: float) -> Iterator[Floats]:
    """Ever better activations: a first guess, then one for each round.

    A round is a multiplicative update, carried further by Nesterov's momentum in the log domain. Where that
    overshoots, the plain update takes its place, so the cost never rises.
    """
    length, _, atoms = dictionary.shape
    flat = np.ascontiguousarray(dictionary.reshape(-1, atoms).T)
    wanted = flat @ _ahead(signal, length) + np.float32(_TINY)
    # Scaled so that the guess has about the signal's level, frame by frame.
    activations = plain = wanted / (flat @ np.tile(dictionary.sum(axis=(0, 2)), length) + np.float32(_TINY))[:, None]
    logs, lowest = np.log(plain), np.inf
    for number in count():
        estimate = reconstruct(dictionary, activations)
        reached = cost(signal, estimate, activations, sparsity)
        if not reached <= lowest:
            activations, estimate = plain, reconstruct(dictionary, plain)
            reached = cost(signal, estimate, activations, sparsity)
        lowest = reached
        yield activations
        plain = flat @ _ahead(estimate, length)
        plain += np.float32(sparsity / 2 + _TINY)
        np.divide(wanted, plain, out=plain)
        plain *= activations
        plain += np.float32(_TINY)
        moved, logs = logs, np.log(plain)
        moved -= logs
        moved *= np.float32(-number / (number + 2))
        activations = np.exp(moved, out=moved)
        activations *= plain


def _ahead(signal: Floats, length: int) -> Floats:
    """The signal shifted left by 0 to `length` - 1 frames, stacked as (length * bands, frames)."""
    stacked = np.empty((length, *signal.shape), np.float32)
    for shift, rows in enumerate(stacked):
        kept = max(signal.shape[1] - shift, 0)
        rows[:, :kept], rows[:, kept:] = signal[:, shift:], 0
    return stacked.reshape(-1, signal.shape[1])


def _products(signal: Floats, activations: Floats, length: int) -> tuple[Floats, Floats]:
    """All that the dictionary's update needs: the shifted activations' products with the signal and themselves."""
    behind = _ahead(activations[:, ::-1], length)  # left shifts in reversed time
    return np.ascontiguousarray(signal[:, ::-1]) @ behind.T, behind @ behind.T


def _improved(dictionary: Floats, with_signal: Floats, with_themselves: Floats, rounds: int) -> Floats:
    length, bands, atoms = dictionary.shape
    wide = dictionary.transpose(1, 0, 2).reshape(bands, -1)
    for _ in range(rounds):
        wide = wide * with_signal / (wide @ with_themselves + np.float32(_TINY)) + np.float32(_TINY)
    return unit_atoms(np.ascontiguousarray(wide.reshape(bands, length, atoms).transpose(1, 0, 2)))


def first_atoms(signal: Floats, atoms: int, length: int, rng: np.random.Generator) -> Floats:
    """A dictionary to start from: stretches of the signal, louder ones sooner, each a little disturbed."""
    stretches = _ahead(signal, length)
    weights = np.sqrt(stretches.sum(axis=0, dtype=float)) + _TINY
    chosen = unit_atoms(stretches[:, rng.choice(len(weights), atoms, p=weights / weights.sum())][None])
    return unit_atoms((chosen + 0.02 * rng.random(chosen.shape, np.float32)).reshape(length, -1, atoms))


def learn(signal: Floats, dictionary: Floats, sparsity: float, passes: int, rounds: int) -> Floats:
    """`dictionary` fitted to a whole signal (Eq. 6), by coding it and updating the atoms in turn."""
    for _ in range(passes):
        products = _products(signal, code(signal, dictionary, sparsity, rounds), len(dictionary))
        dictionary = _improved(dictionary, *products, _DICTIONARY_ROUNDS)
    return dictionary


class OnlineLearner:
    """Fits a dictionary to one piece after another. It keeps two running totals, so its memory is constant."""

    def __init__(self, dictionary: Floats, sparsity: float, rounds: int) -> None:
        self.dictionary, self.pieces = dictionary, 0
        self._sparsity, self._rounds = sparsity, rounds
        length, bands, atoms = dictionary.shape
        self._totals = [np.zeros((rows, length * atoms), np.float32) for rows in (bands, length * atoms)]

    def add(self, piece: Floats) -> None:
        self.pieces += 1
        activations = code(piece, self.dictionary, self._sparsity, self._rounds)
        for total, product in zip(self._totals, _products(piece, activations, len(self.dictionary)), strict=True):
            total *= (1 - 1 / self.pieces) ** 4  # early pieces were coded on poorer atoms, so they fade
            total += product
        self.dictionary = _improved(self.dictionary, self._totals[0], self._totals[1], _DICTIONARY_ROUNDS)
