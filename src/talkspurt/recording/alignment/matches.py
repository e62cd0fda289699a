"""Where single chunks of a reference lie in a track, and which of those matches are worth starting from."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from talkspurt.audio.spectra import FRAME_STEP
from talkspurt.recording.alignment.drift import vertex
from talkspurt.recording.alignment.onsets import CHUNK, Search, onsets, padded, score, shifted_products
from talkspurt.recording.frames import Frames

MAX_OFFSET = 32 * 60  # seconds; also the longest pause
FAR = round(MAX_OFFSET / FRAME_STEP) + CHUNK  # frames
NEARBY = round(16 / FRAME_STEP)  # frames on each side of an expected lag, which cost little to search
NEAR = 3  # frames between two lags that count as the same
SURE = 7.5  # score of a match that could lie anywhere

_LIKELY = 4.5  # score of a match that others may bear out
_SPEECHLESS = 1.5  # score of a match in other sound alone; it takes minutes of those to place a track
_MOSTLY_SPEECH = 0.7  # share of a chunk, from which its match is taken to rest on speech
_PEAKS = 6  # kept for each chunk
_ENOUGH_PROBES = 6  # with a sure match
_ANCHORS = 3  # from one search


class Match(NamedTuple):
    number: int  # of the chunk
    lag: float
    score: float


class Matcher:
    """Finds chunks of `reference` in `track`."""

    def __init__(self, reference: Frames, track: Frames) -> None:
        self._reference, self._track, self._search = reference, track, Search(track)
        self.chunks, self.track_length = -(-reference.shape[1] // CHUNK), track.shape[1]

    def matches(self, number: int, lag: float, reach: int, within: range | None = None) -> list[Match]:
        """A chunk's best matches up to `reach` frames from `lag`, that start `within` these frames of the track."""
        start = number * CHUNK
        expected, within = start + round(lag), within or range(-CHUNK, self.track_length)
        first, last = max(expected - reach, within.start), min(expected + reach, within.stop)
        if first > last:
            return []
        first, scores = self._search.scores(onsets(self._reference, start, start + CHUNK), first, last)
        rest, found = scores.copy(), []
        # The expected place comes first if it is any good: in a recording that loops, it is one peak of many.
        around = np.clip([expected - first - NEAR, expected - first + NEAR + 1], 0, len(scores))
        for span in (slice(*around), *[slice(0, None)] * _PEAKS):
            if rest[span].max(initial=0) >= _LIKELY:
                peak = span.start + int(rest[span].argmax())
                peak += int(scores[max(peak - NEAR, 0) : peak + NEAR + 1].argmax()) - min(peak, NEAR)
                earned = self._in_speech(start, first + peak, float(scores[peak]))
                found.append(Match(number, first + peak + vertex(scores, peak) - start, earned))
                rest[max(peak - 2 * NEAR, 0) : peak + 2 * NEAR + 1] = 0
        return found

    def _in_speech(self, start: int, place: int, whole: float) -> float:
        """As much of a match's `whole` score as speech earns. Machines and music repeat, so they count for little."""
        ours, theirs = padded(self._reference, start, start + CHUNK), padded(self._track, place, place + CHUNK)
        speech = (ours["speech"] > 0.5) | (theirs["speech"] > 0.5)
        if speech.mean() >= _MOSTLY_SPEECH:
            return whole
        sums = shifted_products(self._reference, start, self._track, place, 0)[0] @ speech
        return min(whole, max(float(score(*sums)), _SPEECHLESS))

    def anchors(self, probes: Sequence[int], lag: float, reach: int, within: range | None = None) -> Iterator[Match]:
        """Matches of the `probes` to start from: first those that most others agree with, then the nearest to `lag`.

        Where there is little bleed, no chunk is sure by itself, but several that agree are.
        """
        found: list[Match] = []
        for number in probes:
            found += self.matches(number, lag, reach, within)
            if len({match.number for match in found if match.score >= SURE}) == _ENOUGH_PROBES:
                break
        if not found:
            return
        numbers, lags, scores = np.array(found).T
        alike = np.abs(lags[:, None] - lags) <= NEAR + np.abs(numbers[:, None] - numbers) / 2  # drift included
        sure = (scores >= SURE) | (alike @ scores >= SURE * np.sqrt(alike.sum(axis=1)))
        support = sure * (alike @ np.sqrt(scores)) * (1 - 0.01 * np.log1p(np.abs(lags - lag)))
        for _ in range(_ANCHORS):
            if support[best := support.argmax()] > 0:
                support[alike[best]] = 0
                yield found[best]


def spread(numbers: Sequence[int]) -> list[int]:
    """The numbers in an order in which any first few are spread over them all."""
    return [numbers[index] for index in sorted(range(len(numbers)), key=lambda index: f"{index:020b}"[::-1])]
