"""Which signatures share a talker, and so how many talkers there are."""

from typing import NamedTuple

import numpy as np

from talkspurt.maths.linkage import average_linkage, clusters_after
from talkspurt.maths.logistic import sigmoid
from talkspurt.speakers.likeness import grouping_inputs
from talkspurt.speakers.signatures import Signatures
from talkspurt.support.arrays import Floats, Integers
from talkspurt.support.networks import run_network

_SAME = 0.45  # mean probability down to which two groups are one talker
_SURELY_SAME = 0.9  # groups this alike are not split, even to reach a count that the user gave
_POSSIBLY_SAME = 0.07
_SUCCESSIVE = 0.8  # 1 if all of one group's speech comes before all of the other's, 0 if they are evenly mixed
_SAME_TRACK = 0.5  # probability from which two groups count as sharing their nearest track
_FIT = 0.5  # probability from which a row helps to form the groups
_OWN_TRACK = 0.8  # probability from which a track is plainly a group's nearest
_WITHOUT_TRACK = 4  # times the evidence that a group needs if it has no microphone of its own
_LEAST_SHARE = 0.002  # of all speech, for such a group; over hours, stray sounds add up


class Groups(NamedTuple):
    """The talkers found among some rows of signatures, the best attested first."""

    members: Floats  # (groups, rows) weight of each row in the group's signature
    likely: Floats  # (groups, rows) chance that the group's talker speaks in the row
    nearest: Floats  # (rows, tracks) chance that the track is the row's nearest


def group(signatures: Signatures, pairs: Integers, *, least: float, count: int | None = None) -> Groups:
    """The groups with at least `least` frames that are surely their own, or else the `count` best."""
    inputs = {name: values[None] for name, values in grouping_inputs(signatures, pairs).items()}
    same, fit, scores = (output[0] for output in run_network("grouping", **inputs))
    same, fit = sigmoid(same), np.maximum(sigmoid(fit), np.float32(1e-3))
    nearest = np.exp(scores - scores.max(axis=1, keepdims=True))
    nearest /= nearest.sum(axis=1, keepdims=True)

    usable = fit >= min(_FIT, fit.max())
    weights = fit * inputs["weights"][0] + np.float32(1e-6)
    merges, heights = average_linkage(same[np.ix_(usable, usable)], weights[usable])

    def attested(steps: int, least: float) -> tuple[Floats, Floats]:
        """Of the groups that are left after so many merges and have the evidence: their rows, and `likely`."""
        labels = np.full(len(fit), -1)
        labels[usable] = clusters_after(merges[:steps], len(merges) + 1)
        inside = labels == np.arange(labels.max() + 1)[:, None]
        shares = inside * weights / (inside @ weights)[:, None]
        likely, sizes = shares @ same, inside @ (fit * signatures.frames)
        # What a larger group could as well have said is no evidence of another talker.
        rivals = np.array([likely[sizes > size].max(axis=0, initial=0) for size in sizes])
        evidence = (inside * (1 - rivals) * likely) @ (fit**2 * signatures.frames)
        kept = _enough(evidence, shares @ nearest, least)
        return shares[kept], likely[kept]

    steps = int(np.count_nonzero(heights >= _SAME))
    likely = _rejoined(*attested(steps, least), nearest, signatures.times / (signatures.frames + 1e-6))
    while count and len(likely) < count:
        likely = max(likely, attested(steps, least / _WITHOUT_TRACK)[1], key=len)
        if not steps or heights[steps - 1] > _SURELY_SAME:
            break
        steps -= 1
    likely = likely[:count]
    floor = np.minimum(_SAME, likely.max(axis=1, keepdims=True))
    members = (likely == likely.max(axis=0)) * (likely >= floor) * usable * (likely * fit) ** 2
    return Groups(members.astype(np.float32), likely, nearest)


def _enough(evidence: Floats, nearest: Floats, least: float) -> list[int]:
    """The groups to keep, the strongest first. One word will do from someone with a microphone of their own."""
    kept: list[int] = []
    without_track = max(_WITHOUT_TRACK * least, _LEAST_SHARE * float(evidence.sum()))
    for index in np.argsort(-evidence):
        track = nearest[index].argmax()
        own = nearest[index, track] >= _OWN_TRACK and track not in nearest[kept].argmax(axis=1)
        if not kept or evidence[index] >= (least if own else without_track):
            kept.append(int(index))
    return kept


def _rejoined(shares: Floats, likely: Floats, nearest: Floats, times: Floats) -> Floats:
    """`likely`, with groups joined where one takes over another's microphone.

    An edit or a change of seats can alter a whole signature. Even then the talker keeps their microphone, and
    their two signatures never alternate.
    """
    tracks, so_far = shares @ nearest, np.cumsum(shares[:, np.argsort(times)], axis=1)
    talkers = np.arange(len(likely))
    for index in range(1, len(likely)):
        successive = np.abs(so_far[:index] - so_far[index]).max(axis=1) >= _SUCCESSIVE
        alike = (likely[:index] @ shares[index]) * (successive & (tracks[:index] @ tracks[index] >= _SAME_TRACK))
        if alike.max() >= _POSSIBLY_SAME:
            talkers[index] = talkers[alike.argmax()]
    return np.array([likely[talkers == talker].max(axis=0) for talker in np.unique(talkers)])
