"""A very coarse spectrogram of a whole recording, which is enough to recognise it again."""

import numpy as np

from talkspurt.audio.spectra import BANDS, FRAME_STEP
from talkspurt.support.arrays import Floats

FRAMES = 4  # in a step
STEP = FRAMES * FRAME_STEP  # seconds
WIDTH = 10  # bands, of four mel bands each: 200 Hz to 3.4 kHz, which even a telephone keeps
SILENT = -45.0  # the natural log of a power that stands for none
_POOL = ((np.arange(BANDS)[:, None] - 4) // 4 == np.arange(WIDTH)).astype(np.float32)
_AT_ONCE = 4096  # frames that are reduced together, which spreads NumPy's cost for each call


class Outline:
    """Collects band powers as they go by, at 300 bytes for a second of one channel."""

    def __init__(self, channels: int) -> None:
        self._steps: list[np.ndarray] = []
        self._pending: list[Floats] = [np.empty((channels, 0, WIDTH), np.float32)]
        self._frames = 0

    def add(self, powers: Floats) -> None:
        """Take the next (channels, frames, BANDS) powers."""
        self._pending.append(powers @ _POOL)
        self._frames += powers.shape[1]
        if self._frames >= _AT_ONCE:
            self._reduce()

    def levels(self) -> np.ndarray:
        """(channels, steps, WIDTH) log powers, in float16."""
        self._reduce()
        self._steps = [np.concatenate(self._steps, axis=1)]
        return self._steps[0]

    def _reduce(self) -> None:
        powers = np.concatenate(self._pending, axis=1)
        whole = self._frames // FRAMES * FRAMES
        sums = sum(powers[:, first:whole:FRAMES] for first in range(FRAMES))
        self._steps.append(np.log(sums + np.float32(np.exp(SILENT))).astype(np.float16))
        self._pending, self._frames = [powers[:, whole:]], self._frames - whole


def summed(levels: np.ndarray) -> np.ndarray:
    """(channels, steps, WIDTH) levels as those of all channels together."""
    return levels[0] if len(levels) == 1 else np.log(sum(np.exp(each, dtype=np.float32) for each in levels))
