"""The energy of each block of samples, which is all that the NICA methods use."""

import numpy as np

from talkspurt.audio.spectra import RATE
from talkspurt.support.arrays import Floats

BLOCK_STEP = 0.03  # seconds, as in Bertrand and Moonen; the paper gives none
_BLOCK = round(BLOCK_STEP * RATE)


class EnergyMeter:
    """Collects the block energies (Eq. 2) of audio as it goes by, less any DC offset."""

    def __init__(self, tracks: int) -> None:
        self._rest = np.empty((tracks, 0), np.float32)
        self._energies = [self._rest]

    def __call__(self, block: Floats) -> Floats:
        samples = np.concatenate([self._rest, block], axis=1)
        whole, self._rest = np.split(samples, [samples.shape[1] // _BLOCK * _BLOCK], axis=1)
        self._energies.append(whole.reshape(len(whole), -1, _BLOCK).var(axis=2))
        return block

    def energies(self) -> Floats:
        """(tracks, blocks), the last block perhaps a short one."""
        last = [self._rest.var(axis=1, keepdims=True)] if self._rest.size else []
        return np.concatenate(self._energies + last, axis=1)
