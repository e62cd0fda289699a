"""Several channels as one."""

import numpy as np

from talkspurt.support.arrays import Floats

_OPPOSED = -0.5  # correlation below which two channels are in opposite phase


class Downmix:
    """The mean of consecutive (channels, samples) blocks, as (1, samples).

    A channel that has so far been in opposite phase to the loudest one is turned over, or the two would cancel.
    """

    def __init__(self) -> None:
        self._products: np.ndarray | float = 0.0

    def __call__(self, block: Floats) -> Floats:
        if len(block) == 1:
            return block
        slopes = np.diff(block)  # blind to a DC offset
        self._products = products = self._products + (slopes @ slopes.T).astype(float)
        powers = products.diagonal()
        opposed = products[powers.argmax()] < _OPPOSED * np.sqrt(powers * powers.max())
        signs = np.where(opposed == opposed[0], 1, -1)
        return (signs[np.newaxis] / len(block)).astype(block.dtype) @ block
