"""Where the chunks of a reference lie in a track: a first match, then the best path through all of them."""

from collections.abc import Iterator

import numpy as np

from talkspurt.audio.spectra import FRAME_STEP
from talkspurt.recording.alignment.drift import vertex
from talkspurt.recording.alignment.onsets import CHUNK, Search, onsets
from talkspurt.recording.frames import Frames
from talkspurt.support import progress
from talkspurt.support.arrays import Doubles

MAX_OFFSET = 32 * 60  # seconds
MAX_DROP = 16  # seconds lost at once
NEAR = 3  # frames between two lags that count as the same

_SURE = 7.5  # score of a match that could lie anywhere
_LIKELY = 4.5  # score of a match that others may bear out
_PEAKS = 6  # kept for each chunk
_PROBES = ((MAX_DROP, 12), (MAX_OFFSET, 48))  # seconds searched each way, and chunks tried: the cheap way first
_ANCHORS = 3  # from each of those searches
_SMALL_JUMP = 32  # frames
# In chunks' worth of agreement. A phrase that is said or played twice matches at the wrong lag too, but only
# for a chunk or so.
_SMALL_JUMP_COST = 0.6
_LARGE_JUMP_COST = 1.25


def chunk_count(frames: int) -> int:
    return -(-frames // CHUNK)


def spread(count: int) -> list[int]:
    """The numbers below `count`, in an order in which any first few are spread over the whole range."""
    return sorted(range(count), key=lambda number: f"{number:020b}"[::-1])


def anchors(reference: Frames, search: Search) -> Iterator[tuple[int, float]]:
    """Chunks with lags to start from: first those that most other chunks agree with, then the smallest."""
    for reach, probes in _PROBES:
        found: list[tuple[int, float, float]] = []
        for number in spread(chunk_count(reference.shape[1]))[:probes]:
            found += [(number, *peak) for peak in _peaks(reference, search, number, 0, reach) if peak[1] >= _SURE]
            if len({each[0] for each in found}) == 6:
                break
        if found:
            numbers, lags, scores = np.array(found).T
            alike = np.abs(lags[:, None] - lags) <= NEAR + np.abs(numbers[:, None] - numbers) / 2
            support = (alike @ np.sqrt(scores)) * (1 - 0.01 * np.log1p(np.abs(lags)))
            for _ in range(_ANCHORS):
                if support[best := support.argmax()] > 0:
                    support[alike[best]] = 0
                    yield int(numbers[best]), float(lags[best])


def _peaks(reference: Frames, search: Search, number: int, lag: float, reach: float) -> list[tuple[float, float]]:
    """The lags and scores of a chunk's best matches within `reach` seconds of `lag`, the best first."""
    start, frames = number * CHUNK, round(reach / FRAME_STEP)
    centre = start + round(lag)
    first, scores = search.scores(onsets(reference, start, start + CHUNK), centre - frames, centre + frames)
    rest, found = scores.copy(), []
    # The expected place comes first if it is any good: in a recording that loops, it is one peak of many.
    expected = np.clip([centre - first - NEAR, centre - first + NEAR + 1], 0, len(scores))
    for span in (slice(*expected), *[slice(0, None)] * _PEAKS):
        if rest[span].max(initial=0) >= _LIKELY:
            peak = span.start + int(rest[span].argmax())
            peak += int(scores[max(peak - NEAR, 0) : peak + NEAR + 1].argmax()) - min(peak, NEAR)
            found.append((first + peak + vertex(scores, peak) - start, float(scores[peak])))
            rest[max(peak - 2 * NEAR, 0) : peak + 2 * NEAR + 1] = 0
    return found


def follow(reference: Frames, search: Search, anchor: int, lag: float, stage: str) -> Doubles:
    """Rows of chunk number and lag, on the path with most agreement and fewest jumps."""
    count, found = chunk_count(reference.shape[1]), []
    for done, numbers in ((0, range(anchor, count)), (count - anchor, range(anchor - 1, -1, -1))):
        recent = [lag] * 3
        for step, number in enumerate(numbers):
            progress.report(stage, done + step, count)
            peaks = _peaks(reference, search, number, float(np.median(recent[-3:])), MAX_DROP)
            best = max((score for _, score in peaks), default=0)
            found += [(number, own, min(score / _SURE, 1) ** 2 * (score / best) ** 0.3) for own, score in peaks]
            if best >= _SURE:
                recent.append(peaks[0][0])
    return _best_path(np.array(sorted(found or [(anchor, lag, 1.0)])))


def _best_path(peaks: Doubles) -> Doubles:
    """By dynamic programming over rows of chunk number, lag and reward."""
    numbers, lags, rewards = peaks.T
    totals, previous = rewards - 1e-3 * np.log1p(np.abs(lags)), np.full(len(peaks), -1)
    for index, earlier in enumerate(np.searchsorted(numbers, numbers)):
        if earlier:
            span = slice(max(earlier - 500, 0), earlier)
            jumps = np.abs(lags[span] - lags[index]) - (numbers[index] - numbers[span]) / 2  # less the drift
            costs = np.select([jumps <= NEAR, jumps <= _SMALL_JUMP], [0, _SMALL_JUMP_COST], _LARGE_JUMP_COST)
            costs[jumps > MAX_DROP / FRAME_STEP] = np.inf
            if (gains := totals[span] - costs).max() > 0:
                previous[index] = span.start + gains.argmax()
                totals[index] += gains.max()
    path = [int(totals.argmax())]
    while previous[path[-1]] >= 0:
        path.append(int(previous[path[-1]]))
    return peaks[path[::-1], :2]
