"""Signatures: what a stretch of speech looks like across the microphones.

They are kept as weighted sums over frames, so the signature of several stretches is the sum of theirs.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from talkspurt.speakers.step2_signatures.cells import BAND_OF_BIN, Cells
from talkspurt.support.arrays import Complexes, Floats, Integers


class Signatures(NamedTuple):
    """Sums with one row per stretch. `cells` and `both` are the weights of the fields below each."""

    frames: Floats  # (rows,)
    times: Floats  # (rows,) frame numbers
    speech: Floats  # (rows, tracks) probabilities
    floors: Floats  # (rows, tracks)
    nearest: Floats  # (rows, tracks) chance of being the nearest microphone, once the grouping has run
    cells: Floats  # (rows, COARSE)
    levels: Floats  # (rows, tracks, COARSE), as are the next four
    heard: Floats
    shares: Floats  # of the amplitude on all tracks
    spreads: Floats  # squared shares: two talkers at once make them vary
    changes: Floats  # from frame to frame: sharp on a near microphone, smeared on a far one
    both: Floats  # (rows, pairs, COARSE)
    differences: Floats  # (rows, pairs, COARSE)
    cross: Floats  # (rows, pairs, 2 * PHASES), real and imaginary parts in turn

    def mixed(self, weights: Floats) -> "Signatures":
        """One new row for each row of the (new, rows) `weights`."""
        weights = weights.astype(np.float32)
        return Signatures(*((weights @ sums.reshape(len(sums), -1)).reshape(-1, *sums.shape[1:]) for sums in self))

    def rows(self, chosen: np.ndarray | slice) -> "Signatures":
        return Signatures(*(sums[chosen] for sums in self))

    def mean(self, sums: Floats) -> Floats:
        """One of the (rows, tracks, COARSE) fields, as means over the cells."""
        return sums / (self.cells[:, None] + np.float32(1e-3))

    def per_frame(self, sums: Floats) -> Floats:
        """One of the (rows, tracks) fields, as means over the frames."""
        return sums / (self.frames[:, None] + np.float32(1e-6))

    def middles(self) -> Floats:
        """Each row's mean frame number."""
        return self.times / (self.frames + np.float32(1e-6))

    def phases(self) -> Complexes:
        """(rows, pairs, PHASES) mean phase differences; the size of each is how steady it was."""
        return np.asarray(self.cross.view(np.complex64) / (self.both.take(BAND_OF_BIN, axis=2) + np.float32(1)))


def stacked(parts: Sequence[Signatures]) -> Signatures:
    return Signatures(*map(np.concatenate, zip(*parts, strict=True)))


def measure(cells: Cells, weights: Floats, numbers: Integers) -> Signatures:
    """The signature for each row of (rows, frames) `weights`, of the frames with these `numbers`."""

    def summed(values: Floats) -> Floats:
        return np.ascontiguousarray((weights @ values).swapaxes(0, 1))

    frames = weights.sum(axis=1)
    shares = np.exp(cells.levels / 2)
    shares /= shares.sum(axis=0)
    weighted_shares, both = shares * cells.weights, cells.both * cells.weights
    changes = np.abs(np.diff(cells.levels, axis=1, prepend=cells.levels[:, :1]))
    return Signatures(
        frames=frames,
        times=weights @ numbers.astype(np.float32),
        speech=weights @ cells.speech.T,
        floors=frames[:, None] * cells.floors.mean(axis=(1, 2)),
        nearest=np.zeros((len(weights), len(shares)), np.float32),
        cells=weights @ cells.weights,
        levels=summed(cells.levels * cells.weights),
        heard=summed(cells.heard * cells.weights),
        shares=summed(weighted_shares),
        spreads=summed(weighted_shares * shares),
        changes=summed(changes * cells.weights),
        both=summed(both),
        differences=summed(both * cells.differences),
        cross=summed(cells.cross.view(np.float32)),
    )
