"""Which clusters are talkers: drop the strays, join what an edit has split, and reach a count that was given."""

from typing import NamedTuple

import numpy as np

from talkspurt.speakers.step2_signatures.sums import Signatures
from talkspurt.speakers.step3_grouping.clusters import Clusters, Tree
from talkspurt.speakers.step3_grouping.verdicts import judge
from talkspurt.support.arrays import Floats, Integers

_SAME = 0.45  # mean probability down to which two clusters are one talker
_SURELY_SAME = 0.9  # clusters this alike are not split, even to reach a count that the user gave
_POSSIBLY_SAME = 0.07  # enough for clusters that succeed each other on one track
_SUCCESSIVE = 0.8  # 1 if all of one cluster's speech comes before all of the other's, 0 if they are evenly mixed
_SAME_TRACK = 0.5  # probability from which two clusters count as sharing their nearest track
_OWN_TRACK = 0.8  # probability from which a track is plainly a cluster's nearest
_WITHOUT_TRACK = 4  # times the evidence that a cluster needs if it has no microphone of its own
_LEAST_SHARE = 0.002  # of all speech, for such a cluster; over hours, stray sounds add up


class Groups(NamedTuple):
    """The talkers found among some rows of signatures, the best attested first."""

    members: Floats  # (groups, rows) weight of each row in the group's signature
    likely: Floats  # (groups, rows) chance that the group's talker speaks in the row
    nearest: Floats  # (rows, tracks) chance that the track is the row's nearest


def group(signatures: Signatures, pairs: Integers, *, least: float, count: int | None = None) -> Groups:
    """The groups with at least `least` frames that are surely their own, or else the `count` best."""
    verdicts = judge(signatures, pairs)
    tree = Tree(verdicts, signatures.frames)
    merges = int(np.count_nonzero(tree.likeness >= _SAME))
    likely = _joined_across_edits(_without_strays(tree.cut(merges), least), signatures.middles())
    if count:
        likely = _split_to_count(likely, count, tree, merges, least / _WITHOUT_TRACK)
    return Groups(_members(likely, verdicts.pure * tree.used), likely, verdicts.nearest)


def _without_strays(clusters: Clusters, least: float) -> Clusters:
    """Those with enough evidence, the strongest first. One word will do from someone with their own microphone."""
    kept: list[int] = []
    homes = clusters.tracks.argmax(axis=1)
    without_track = max(_WITHOUT_TRACK * least, _LEAST_SHARE * float(clusters.evidence.sum()))
    for index in np.argsort(-clusters.evidence):
        has_track = clusters.tracks[index].max() >= _OWN_TRACK and homes[index] not in homes[kept]
        if not kept or clusters.evidence[index] >= (least if has_track else without_track):
            kept.append(int(index))
    return clusters.only(kept)


def _joined_across_edits(clusters: Clusters, times: Floats) -> Floats:
    """Each talker's `likely`, with clusters joined where one takes over another's microphone.

    An edit or a change of seats can alter a whole signature. Even then the talker keeps their microphone, and
    their two signatures never alternate.
    """
    shares, likely, tracks, _ = clusters
    so_far = np.cumsum(shares[:, np.argsort(times)], axis=1)
    talkers = np.arange(len(likely))
    for index in range(1, len(likely)):
        successive = np.abs(so_far[:index] - so_far[index]).max(axis=1) >= _SUCCESSIVE
        alike = (likely[:index] @ shares[index]) * (successive & (tracks[:index] @ tracks[index] >= _SAME_TRACK))
        if alike.max() >= _POSSIBLY_SAME:
            talkers[index] = talkers[alike.argmax()]
    return np.array([likely[talkers == talker].max(axis=0) for talker in np.unique(talkers)])


def _split_to_count(likely: Floats, count: int, tree: Tree, merges: int, least: float) -> Floats:
    """The `count` best talkers' `likely`. While there are too few, merges are undone, the weakest first."""
    while len(likely) < count:
        likely = max(likely, _without_strays(tree.cut(merges), least).likely, key=len)
        if not merges or tree.likeness[merges - 1] > _SURELY_SAME:
            break
        merges -= 1
    return likely[:count]


def _members(likely: Floats, pure: Floats) -> Floats:
    """Each row goes to its likeliest talker, if that is likely enough. Every talker gets at least their best row."""
    enough = likely >= np.minimum(_SAME, likely.max(axis=1, keepdims=True))
    return ((likely == likely.max(axis=0)) * enough * (likely * pure) ** 2).astype(np.float32)
