"""The best one-to-one matching. SciPy has one, but would add half again to the size of an installation."""

import numpy as np

from talkspurt.support.arrays import Doubles, Integers


def best_matching(gains: Doubles) -> tuple[Integers, Integers]:
    """The rows and columns of the largest sum of non-negative `gains` with at most one from each row and column.

    The Hungarian method: each row in turn is matched along the shortest augmenting path.
    """
    costs = -(gains if len(gains) <= gains.shape[1] else gains.T)
    rows, columns = costs.shape
    row_prices, prices = np.zeros(rows), np.zeros(columns + 1)
    owners = np.full(columns + 1, -1)  # the extra column is where each search starts
    for row in range(rows):
        column, owners[columns] = columns, row
        slack, via, seen = np.full(columns + 1, np.inf), np.zeros(columns + 1, int), np.zeros(columns + 1, bool)
        while (owner := owners[column]) >= 0:
            seen[column], slack[column] = True, np.inf
            reduced = np.append(costs[owner] - row_prices[owner] - prices[:-1], np.inf)
            better = ~seen & (reduced < slack)
            slack[better], via[better] = reduced[better], column
            column = int(slack.argmin())
            step = slack[column]
            row_prices[owners[seen]] += step
            prices[seen] -= step
            slack -= step
        while column != columns:
            owners[column], column = owners[via[column]], via[column]
    matched = np.flatnonzero(owners[:-1] >= 0)
    return (owners[matched], matched) if len(gains) <= gains.shape[1] else (matched, owners[matched])
