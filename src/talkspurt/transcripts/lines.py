"""One speaker's words as lines that are fit for subtitles."""

import math
import unicodedata
from collections.abc import Sequence

from talkspurt.labels.segments import Line, Word

_WIDTH = 84  # letters: two rows of the 42 that subtitles usually have
_SECONDS = 7.0  # for which a subtitle usually stays at most
_PAUSE = 1.0  # seconds; a longer one always ends a line
# What it costs to end a line at a place. A line's own cost grows from 0 to 1 with its length.
_AFTER_SENTENCE, _AFTER_CLAUSE, _ELSEWHERE = 0.1, 0.7, 1.5
_CLOSERS = "\"'”’»)]」』"  # noqa: RUF001


def ends_sentence(word: Word) -> bool:
    return word.text.rstrip(_CLOSERS).endswith(tuple(".?!…。？！؟।"))  # noqa: RUF001


def ends_clause(word: Word) -> bool:
    return word.text.rstrip(_CLOSERS).endswith(tuple(",;:，、；：،"))  # noqa: RUF001


def lines_of(speaker: str, words: Sequence[Word]) -> list[Line]:
    """The cheapest way to break `words`, which are in order and begin with a space if their language has one."""
    costs, firsts = [0.0], [0]  # for each number of words, and where its last line then starts
    for stop in range(1, len(words) + 1):
        choices = [(costs[first] + fill**2, first) for first, fill in _last_lines(words, stop)]
        cost, first = min(choices)
        costs.append(cost + (_break_cost(words[stop - 1], words[stop]) if stop < len(words) else 0))
        firsts.append(first)
    lines, stop = [], len(words)
    while stop:
        lines.append(_line(speaker, words[firsts[stop] : stop]))
        stop = firsts[stop]
    return lines[::-1]


def _last_lines(words: Sequence[Word], stop: int) -> list[tuple[int, float]]:
    """Where a line that ends before `stop` may start, and how full it is then. A single word always may."""
    found: list[tuple[int, float]] = []
    width = 0
    for first in reversed(range(stop)):
        width += sum(2 if unicodedata.east_asian_width(letter) in "WF" else 1 for letter in words[first].text)
        fill = max(width / _WIDTH, (words[stop - 1].end - words[first].start) / _SECONDS)
        if found and (fill > 1 or words[first + 1].start - words[first].end > _PAUSE):
            break
        found.append((first, fill))
    return found


def _break_cost(before: Word, after: Word) -> float:
    cost = _AFTER_SENTENCE if ends_sentence(before) else _AFTER_CLAUSE if ends_clause(before) else _ELSEWHERE
    return cost * math.exp(before.end - after.start)  # a pause makes any place a better one


def _line(speaker: str, words: Sequence[Word]) -> Line:
    own = tuple(Word(start, end, text.strip()) for start, end, text in words)
    return Line(own[0].start, own[-1].end, speaker, "".join(word.text for word in words).strip(), own)
