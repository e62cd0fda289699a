"""Sums and means over a sliding window."""

import numpy as np

from talkspurt.support.arrays import Doubles


def local_sum(values: np.ndarray, reach: int) -> Doubles:
    """Along the first axis, the sum of each value and the `reach` on each side of it, or as many as there are.

    One running sum would let loud passages swamp later quiet ones. So the window is put together from runs of 1, 2,
    4 and so on values, and nothing is ever subtracted.
    """
    length, width = len(values), 2 * reach + 1
    runs = np.zeros((length + 2 * reach, *values.shape[1:]))
    runs[reach : reach + length] = values
    sums, summed, run = runs[:length].copy(), 1, 1
    while summed < width:
        runs, run = runs[:-run] + runs[run:], 2 * run
        if width & run:
            sums += runs[summed : summed + length]
            summed += run
    return sums


def local_mean(values: np.ndarray, reach: int) -> Doubles:
    """The same as a mean, of a one-dimensional array."""
    places = np.minimum(np.arange(len(values)), reach)
    return local_sum(values, reach) / (places + places[::-1] + 1)
