"""Statistics that follow values along their first axis, from one call to the next."""

import numpy as np

from talkspurt.support.arrays import Flags, Floats


class Highest:
    """The highest value so far, where each has sunk by `fall` for every step since."""

    def __init__(self, fall: float) -> None:
        self._fall = np.float32(fall)
        self._last: Floats | float = -np.inf

    def __call__(self, values: Floats) -> Floats:
        highest = np.empty_like(values)
        for value, found in zip(values, highest, strict=True):
            self._last = np.maximum(value, self._last - self._fall, out=found)
        return highest


class Smoothed:
    """A mean that gives the share `rate` to each new value, and starts from zero."""

    def __init__(self, rate: float) -> None:
        self._rate = np.float32(rate)
        self._last: Floats | float = 0.0

    def __call__(self, values: Floats) -> Floats:
        means = values * self._rate
        for mean in means:
            mean += self._last * (1 - self._rate)
            self._last = mean
        return means


class Range:
    """Nearly the lowest and the highest of the last `length` values of each element. Both are 0 before the first."""

    _OUTLIERS = 32  # one value in this many is passed over at each end

    def __init__(self, shape: tuple[int, ...], length: int) -> None:
        self._values = np.full((*shape, length), np.inf, np.float32)
        self._added = np.zeros(shape, np.intp)
        self.count = np.zeros(shape, np.intp)
        self.low, self.high = np.zeros((2, *shape), np.float32)

    def add(self, values: np.ndarray, where: Flags) -> None:
        length = self._values.shape[-1]
        self._values[where, self._added[where] % length] = values[where]
        self._added += where
        self.count = np.minimum(self._added, length)
        ordered, count = np.sort(self._values[where]), self.count[where]
        rows, outliers = np.arange(len(ordered)), count // self._OUTLIERS
        self.low[where], self.high[where] = ordered[rows, outliers], ordered[rows, count - 1 - outliers]
