"""Whose a word is, given its rough times: which speaker's, or which utterance's."""

from collections.abc import Sequence

import numpy as np

from talkspurt.labels.segments import Word
from talkspurt.support.arrays import Doubles, Integers
from talkspurt.transcripts.lines import ends_clause, ends_sentence

# What a change of owner costs, in seconds by which words would have to move. It is likeliest at a full stop.
_AFTER_SENTENCE, _AFTER_CLAUSE, _ELSEWHERE = 0.01, 0.15, 0.3
_PAUSE = 0.3  # seconds between two words that count as a full stop
_BEFORE_END = 0.05  # seconds; Whisper counts the pause before a word as part of it, so only its end says where it is


def owners(words: Sequence[Word], spans: Sequence[Doubles]) -> Integers:
    """For each word, an index into `spans`, which holds each owner's disjoint (spans, 2) starts and ends in order.

    The choice is the cheapest path by Viterbi's algorithm. Where spans overlap, it stays with whoever was there.
    """
    if not words:
        return np.empty(0, int)
    times = np.array([max(start, end - _BEFORE_END) for start, end, _ in words])
    distances = np.stack([_distances(times, own) for own in spans], axis=1)
    costs, changes = distances[0], []
    for change, distance in zip(map(_change_cost, words, words[1:]), distances[1:], strict=True):
        changes.append((costs > costs.min() + change, costs.argmin()))
        costs = np.minimum(costs, costs.min() + change) + distance
    path = [costs.argmin()]
    for changed, cheapest in reversed(changes):
        path.append(cheapest if changed[path[-1]] else path[-1])
    return np.array(path[::-1])


def _change_cost(before: Word, after: Word) -> float:
    if ends_sentence(before) or after.start - before.end >= _PAUSE:
        return _AFTER_SENTENCE
    return _AFTER_CLAUSE if ends_clause(before) else _ELSEWHERE


def _distances(times: Doubles, spans: Doubles) -> Doubles:
    """From each time to the nearest span."""
    starts, ends = np.r_[spans[:, 0], np.inf], np.r_[-np.inf, spans[:, 1]]
    following = np.searchsorted(starts, times)
    return np.minimum(starts[following] - times, times - ends[following]).clip(0)
