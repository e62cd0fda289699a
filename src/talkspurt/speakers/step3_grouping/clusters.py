"""The rows clustered by the network's verdicts, and how much shows that each cluster is a talker of its own."""

from typing import NamedTuple

import numpy as np

from talkspurt.maths.linkage import average_linkage, clusters_after
from talkspurt.speakers.step3_grouping.verdicts import Verdicts
from talkspurt.support.arrays import Floats

_PURE = 0.5  # probability from which a row helps to form the clusters


class Clusters(NamedTuple):
    shares: Floats  # (clusters, rows) weight of each row; a cluster's weights sum to 1
    likely: Floats  # (clusters, rows) chance that the cluster's talker speaks in the row
    tracks: Floats  # (clusters, tracks) chance that the track is the cluster's nearest
    evidence: Floats  # (clusters,) frames that are surely the cluster's own

    def only(self, chosen: list[int]) -> "Clusters":
        return Clusters(*(field[chosen] for field in self))


class Tree:
    """Average linkage over the pure rows. `likeness` has the mean probability at each merge, and never rises."""

    def __init__(self, verdicts: Verdicts, frames: Floats) -> None:
        self._verdicts, self._frames = verdicts, frames
        self.used = used = verdicts.pure >= min(_PURE, verdicts.pure.max())
        self._merges, self.likeness = average_linkage(verdicts.same[np.ix_(used, used)], verdicts.weights[used])

    def cut(self, merges: int) -> Clusters:
        """The clusters that are left after so many merges."""
        same, pure, nearest, weights = self._verdicts
        labels = np.full(len(pure), -1)
        labels[self.used] = clusters_after(self._merges[:merges], len(self._merges) + 1)
        inside = labels == np.arange(labels.max() + 1)[:, None]
        shares = inside * weights / (inside @ weights)[:, None]
        likely, sizes = shares @ same, inside @ (pure * self._frames)
        # What a larger cluster could as well have said is no evidence of another talker.
        rivals = np.array([likely[sizes > size].max(axis=0, initial=0) for size in sizes])
        evidence = (inside * (1 - rivals) * likely) @ (pure**2 * self._frames)
        return Clusters(shares, likely, shares @ nearest, evidence)
