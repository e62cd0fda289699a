"""The path of matches through a whole recording, across lost samples and pauses.

A path has a row of chunk number and lag for each chunk that matches. Its lag jumps where a recorder lost time.
"""

from collections import defaultdict
from collections.abc import Iterator
from itertools import count, pairwise
from typing import NamedTuple

import numpy as np

from talkspurt.recording.alignment.matches import FAR, NEAR, NEARBY, SURE, Match, Matcher, spread
from talkspurt.recording.alignment.onsets import CHUNK
from talkspurt.support import progress
from talkspurt.support.arrays import Doubles

_SMALL_JUMP = 32  # frames
# In chunks' worth of agreement. A phrase that is said or played twice matches at the wrong lag too, but only
# for a chunk or so.
_SMALL_JUMP_COST = 0.6
_LARGE_JUMP_COST = 1.25
_SOLID = 3  # chunks between large jumps, from which a run is more than such a phrase
_PROBES = 24  # chunks of a hole that are tried
_LOOK_BACK = 500  # matches among which the one before each is sought


class _Hole(NamedTuple):
    """What is left unmatched of both tracks, before, between or after solid runs."""

    chunks: range
    frames: range  # of the track, at which one of the chunks could start
    lag: float  # of a run next to it


def follow(matcher: Matcher, anchor: Match, stage: str) -> Doubles:
    """The path with most agreement and fewest jumps.

    Short jumps are met on the walk from the anchor. A pause leaves a hole, which needs an anchor of its own.
    """
    found = defaultdict[int, list[Match]](list, {anchor.number: [anchor]})
    tried: set[range] = set()

    def walk(start: Match, chunks: range) -> None:
        for match in _walk(matcher, start, chunks, stage):
            if all(abs(match.lag - known.lag) > NEAR for known in found[match.number]):
                found[match.number].append(match)

    walk(anchor, range(matcher.chunks))
    path = _best_path(found)
    while holes := [hole for hole in _holes(path, matcher) if hole.chunks not in tried]:
        for hole in holes:
            tried.add(hole.chunks)
            for start in matcher.anchors(spread(hole.chunks)[:_PROBES], hole.lag, FAR, hole.frames):
                if all(abs(start.lag - known.lag) > NEAR for known in found[start.number]):
                    walk(start, hole.chunks)
        path = _best_path(found)
    return path


def doubtful_runs(path: Doubles) -> int:
    """How many runs a large jump leads to or from that are short enough to be a repeated phrase."""
    runs = _runs(path)
    return min(sum(len(run) < _SOLID for run in runs), len(runs) - 1)


def _walk(matcher: Matcher, anchor: Match, chunks: range, stage: str) -> Iterator[Match]:
    """Both ways from the anchor, each chunk's matches near the lag of the last sure ones.

    It goes through all `chunks`, and on for as long as that lag fits: a repeated phrase may have hidden a hole's edge.
    """
    steps = count()
    for numbers in (range(anchor.number, matcher.chunks), range(anchor.number - 1, -1, -1)):
        recent = [anchor.lag] * 3
        for number in numbers:
            progress.report(stage, min(next(steps), len(chunks)), len(chunks))
            matches = matcher.matches(number, lag := sorted(recent[-3:])[1], NEARBY)
            if number not in chunks and all(abs(match.lag - lag) > _SMALL_JUMP for match in matches):
                break
            if any(match.score >= SURE for match in matches):
                recent.append(matches[0].lag)
            yield from matches


def _best_path(found: dict[int, list[Match]]) -> Doubles:
    """By dynamic programming. A sure match earns 1; less if its chunk has a better one, or most chunks a far better."""
    matches = sorted(match for own in found.values() for match in own)
    numbers, lags, scores = np.array(matches).T
    bests = np.array([max(other.score for other in found[match.number]) for match in matches])
    rewards = np.minimum(scores / SURE, 1) ** 2 * (scores / np.maximum(bests, np.median(bests) / 2)) ** 0.7
    places = numbers * CHUNK + lags  # in the track
    totals, previous = rewards - 1e-3 * np.log1p(np.abs(lags)), np.full(len(matches), -1)
    for index, number in enumerate(numbers):
        if earlier := int(np.searchsorted(numbers, number)):
            # The best so far is always looked at, as a long pause may lie between.
            before = np.append(np.arange(max(earlier - _LOOK_BACK, 0), earlier), totals[:earlier].argmax())
            jumps = np.abs(lags[before] - lags[index]) - (numbers[index] - numbers[before]) / 2  # less the drift
            costs = np.select([jumps <= NEAR, jumps <= _SMALL_JUMP], [0, _SMALL_JUMP_COST], _LARGE_JUMP_COST)
            costs[places[before] >= places[index] + CHUNK] = np.inf  # a track does not run backwards
            if (gains := totals[before] - costs).max() > 0:
                previous[index] = before[gains.argmax()]
                totals[index] += gains.max()
    path = [int(totals.argmax())]
    while previous[path[-1]] >= 0:
        path.append(int(previous[path[-1]]))
    return np.column_stack([numbers, lags])[path[::-1]]


def _runs(path: Doubles) -> list[Doubles]:
    """The parts between large jumps."""
    numbers, lags = np.diff(path, axis=0).T
    return np.split(path, np.flatnonzero(np.abs(lags) - numbers / 2 > _SMALL_JUMP) + 1)


def _holes(path: Doubles, matcher: Matcher) -> Iterator[_Hole]:
    """Those with room for a match in both tracks. An offset alone leaves room in only one."""
    runs = _runs(path)
    solid = [run for run in runs if len(run) >= _SOLID] or [max(runs, key=len)]
    edges = [(-1, -CHUNK, solid[0][0, 1])]  # each a chunk, where it starts in the track, and a lag
    edges += [(int(number), round(number * CHUNK + lag), lag) for run in solid for number, lag in run[[0, -1]]]
    edges.append((matcher.chunks, matcher.track_length, 0))
    for (last, start, lag), (first, stop, _) in list(pairwise(edges))[::2]:
        if first - last > 1 and stop - start > 1.5 * CHUNK:
            yield _Hole(range(last + 1, first), range(start, stop), lag)
