"""Labels as plain data: who speaks when, and what they say."""

import math
from dataclasses import dataclass, field, replace
from typing import NamedTuple, TypeVar

import numpy as np

from talkspurt.labels.rules import SLACK
from talkspurt.labels.spans import bridged
from talkspurt.support.arrays import Doubles

SPEECH = "speech"  # the one speaker of labels that do not tell people apart
UNNAMED = "audio"  # the name of a recording that came from no file


class Segment(NamedTuple):
    """A stretch of one speaker's speech, in seconds of the source."""

    start: float
    end: float
    speaker: str


class Word(NamedTuple):
    """One word of a line, in seconds of the source."""

    start: float
    end: float
    text: str


class Line(NamedTuple):
    """What one speaker says in one stretch. `words` is empty unless their times are known."""

    start: float
    end: float
    speaker: str
    text: str
    words: tuple[Word, ...] = ()


Timed = TypeVar("Timed", Segment, Line, Word)


@dataclass(frozen=True)
class Labels:
    """`speakers` may list people who have no segment, and `name` is the recording's name in RTTM files."""

    segments: list[Segment]
    speakers: tuple[str, ...]
    duration: float
    name: str = UNNAMED
    lines: list[Line] = field(default_factory=list)

    def spans(self) -> dict[str, Doubles]:
        """Each speaker's (segments, 2) starts and ends, in order."""
        found: dict[str, list[tuple[float, float]]] = {speaker: [] for speaker in self.speakers}
        for start, end, speaker in sorted(self.segments):
            found.setdefault(speaker, []).append((start, end))
        return {speaker: np.array(own, float).reshape(-1, 2) for speaker, own in found.items()}

    def anyone(self, pad: float = 0.0) -> Doubles:
        """The (spans, 2) starts and ends of the stretches within `pad` seconds of anyone's speech."""
        spans = np.array(sorted(segment[:2] for segment in self.segments), float).reshape(-1, 2)
        return bridged(np.maximum(spans + np.array([-pad, pad]), 0), SLACK)

    def ended(self, duration: float) -> "Labels":
        """The labels of audio that has turned out to last so long. In some formats a label runs until then."""

        def closed(items: list[Timed]) -> list[Timed]:
            return [each._replace(end=max(each.start, duration)) if each.end == math.inf else each for each in items]

        return replace(self, segments=closed(self.segments), lines=closed(self.lines), duration=duration)


def plain_speech(spans: Doubles, duration: float, name: str = UNNAMED) -> Labels:
    """Labels that do not tell people apart."""
    return Labels([Segment(start, end, SPEECH) for start, end in spans.tolist()], (SPEECH,), duration, name)
