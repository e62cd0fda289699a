"""Blocks with some of their neighbours, for filters that look both ways."""

import numpy as np


class Margins:
    """Returns consecutive (channels, samples) blocks with `reach` more at each end. Beyond the audio lies silence."""

    def __init__(self, channels: int, reach: int) -> None:
        self.reach, self._held = reach, np.zeros((channels, reach), np.float32)

    def __call__(self, block: np.ndarray, *, last: bool = False) -> np.ndarray:
        """The newest `reach` samples are held back until the `last` block. Too little to give is two margins alone."""
        wide = np.hstack([self._held, block, np.zeros((len(block), self.reach * last), np.float32)])
        self._held = wide[:, -2 * self.reach :]
        return wide if wide.shape[1] >= 2 * self.reach else np.zeros((len(block), 2 * self.reach), np.float32)
