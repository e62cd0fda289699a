"""Means over a sliding window."""

import numpy as np

from talkspurt.arrays import Doubles


def local_mean(values: np.ndarray, reach: int) -> Doubles:
    """The mean of each value and the `reach` on each side of it, or as many as there are.

    One running sum would let loud passages swamp later quiet ones, so the sums restart with every window's length.
    """
    width, places = 2 * reach + 1, np.arange(len(values))
    rows = np.zeros((len(values) // width + 2, width))
    rows.ravel()[reach : reach + len(values)] = values
    sums = np.cumsum(rows[:-1, ::-1], axis=1)[:, ::-1]
    sums[:, 1:] += np.cumsum(rows[1:, :-1], axis=1)
    return sums.ravel()[: len(values)] / (np.minimum(places, reach) + np.minimum(places[::-1], reach) + 1)
