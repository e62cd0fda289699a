"""Step 4: split the power in each band of one block among the talkers, one diffuse source and the noise."""

from typing import NamedTuple

import numpy as np

from talkspurt.maths.unmixing import unmix
from talkspurt.speakers.step1_survey.tracks import DEPTH
from talkspurt.speakers.step2_signatures.cells import Cells
from talkspurt.speakers.step2_signatures.sums import Signatures
from talkspurt.support.arrays import Floats, Integers

_ROUNDS = 12  # of multiplicative updates
_NOISE_OVER_FLOOR = 1.5  # in power; the floor is a low percentile of the noise
_UNHEARD = 0.05  # cells' weight of a level far down, which a band gets if the talker was never heard in it


class Unmixed(NamedTuple):
    """The powers are (talkers, frames, COARSE), on each talker's best track."""

    best: Integers  # (talkers,) track
    usual: Floats  # (talkers, tracks, COARSE) level of each talker on each track
    own: Floats
    diffuse: Floats
    total: Floats  # of all talkers, the diffuse source and the noise

    @property
    def usual_on_best(self) -> Floats:
        """(talkers, 1, COARSE)"""
        return self.usual[np.arange(len(self.best)), self.best, None]


def unmix_block(cells: Cells, signatures: Signatures) -> Unmixed:
    """`signatures` has a row for each talker."""
    usual = (signatures.levels - np.float32(_UNHEARD * DEPTH / 2)) / (signatures.cells[:, None] + np.float32(_UNHEARD))
    best = _best_tracks(signatures)
    patterns = np.exp(np.concatenate([usual, np.zeros_like(usual[:1])]))  # the last source is diffuse
    patterns /= patterns.sum(axis=1, keepdims=True)
    noise = _NOISE_OVER_FLOOR * np.exp(cells.floors)
    mixing = np.ascontiguousarray(patterns.T)
    sources = unmix(np.exp(cells.levels.transpose(2, 0, 1), order="C"), mixing, noise.transpose(2, 0, 1), _ROUNDS)
    total = np.add((mixing[:, best] @ sources).transpose(1, 2, 0), noise[best], order="C")
    sources = np.ascontiguousarray(sources.transpose(1, 2, 0))
    own = sources[:-1] * patterns[np.arange(len(best)), best, None]
    return Unmixed(best, usual, own, sources[-1] * patterns[-1, best, None], total)


def _best_tracks(signatures: Signatures) -> Integers:
    """Each talker's nearest track, unless another hears them much more clearly."""
    clarity = signatures.mean(signatures.heard).mean(axis=2) * signatures.per_frame(signatures.speech)
    return (np.sqrt(signatures.per_frame(signatures.nearest) + 0.002) * clarity**2).argmax(axis=1)
