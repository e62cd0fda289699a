"""What the live network sees: the log bands against their recent past, which does not depend on gain."""

import math

import numpy as np

from talkspurt.audio.spectra import BANDS
from talkspurt.speech.network.features import FLOOR
from talkspurt.support.arrays import Floats

STEP = 2  # frames that the network takes at a time
LAG = 4  # frames that it hears beyond those that it decides on
STATE = 128  # numbers in each of the two states of its LSTM
_SILENCE = 1e-25  # band power
MEMORY = 64  # steps over which the running means forget: 2 s
_MEAN = np.full(STEP * BANDS, 1 / (STEP * BANDS), np.float32)
_RATES = np.repeat(1 / (STEP * np.arange(1, MEMORY + 1, dtype=np.float32))[:, None], STEP, axis=1)


class LiveFeatures:
    """`values` is (2, 2 * STEP, BANDS): the last two steps, as each band over its running mean, and over all's."""

    def __init__(self) -> None:
        self.values: Floats = np.zeros((2, 2 * STEP, BANDS), np.float32)
        self._older, self._newer = self.values[:, :STEP], self.values[:, STEP:]
        self._rises, self._levels = self._newer
        self._means = np.zeros(BANDS, np.float32)
        self._power = 0.0
        self._heard = 0  # steps with sound, up to MEMORY

    def step(self, bands: Floats) -> bool:
        """Take (STEP, BANDS) powers, and say whether they hold sound. Digital silence leaves the means alone."""
        power = float(_MEAN.dot(bands.ravel()))
        sounding = power > _SILENCE
        if sounding:
            self._heard = min(self._heard + 1, MEMORY)
            self._power += (power - self._power) / self._heard
        elif not self._heard:
            return False
        self._older[...] = self._newer
        logs = np.log(bands + FLOOR * self._power)
        if sounding and self._heard == 1:
            self._means[:] = logs.mean(axis=0)
        np.subtract(logs, self._means, self._rises)
        np.subtract(logs, math.log(self._power), self._levels)
        if sounding:
            self._means += _RATES[self._heard - 1].dot(self._rises)
        return sounding
