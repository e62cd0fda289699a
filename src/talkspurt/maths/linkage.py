"""Average-linkage clustering of weighted items."""

import numpy as np

from talkspurt.support.arrays import Doubles, Floats, Integers


def average_linkage(likeness: Floats, weights: Floats) -> tuple[Integers, Doubles]:
    """Join the two most alike clusters until one is left.

    Two clusters are as alike as the weighted mean of the symmetric (items, items) `likeness` between them.
    Returns the (items - 1, 2) merges, each the item that names the new cluster and the one that no longer
    names any, and the likeness at each merge, which never rises.
    """
    count = len(weights)
    between, sizes = likeness.astype(np.float32), weights.astype(np.float64)
    np.fill_diagonal(between, -np.inf)
    merges, heights = np.empty((max(count - 1, 0), 2), np.intp), np.empty(max(count - 1, 0))
    for step in range(count - 1):
        kept, gone = sorted(divmod(int(between.argmax()), count))
        merges[step], heights[step] = (kept, gone), between[kept, gone]
        total = sizes[kept] + sizes[gone]
        between[kept] = between[:, kept] = (sizes[kept] * between[kept] + sizes[gone] * between[gone]) / total
        between[gone] = between[:, gone] = -np.inf
        sizes[kept] = total
    return merges, heights


def clusters_after(merges: Integers, count: int) -> Integers:
    """Each of `count` items' cluster, numbered from 0, once `merges` have been made."""
    names = np.arange(count)
    for kept, gone in merges[::-1]:
        names[gone] = names[kept]
    return np.unique(names, return_inverse=True)[1]
