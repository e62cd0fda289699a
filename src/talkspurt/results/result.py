"""A result, in its three parts, with how it was made."""

import math
from dataclasses import dataclass, field, replace

import numpy as np

from talkspurt.labels.rules import SegmentRules
from talkspurt.labels.segments import Labels, Timed
from talkspurt.results.alignment import Alignment
from talkspurt.results.probabilities import Probabilities
from talkspurt.results.sources import Sources
from talkspurt.support.arrays import Floats
from talkspurt.support.errors import TalkspurtError

_LABEL_STEP = 0.01  # seconds


@dataclass(frozen=True, eq=False)
class Result:
    """Only `labels` is always there. The rest comes from a detector, and but for `probabilities` from JSON too."""

    labels: Labels
    probabilities: Probabilities | None = None
    sources: Sources = field(default_factory=Sources)
    method: str | None = None
    rules: SegmentRules | None = None
    found_seconds: float | None = None  # the length of all segments together, as the detector gave them

    @property
    def complete(self) -> bool:
        """Whether the labels are known to hold all that the detector found, so that nobody has taken any out."""
        return self.found_seconds is not None and _seconds(self.labels) > self.found_seconds - _LABEL_STEP

    def segmented(self, rules: SegmentRules) -> "Result":
        """The result with the segments that `rules` make of its probabilities."""
        if self.probabilities is None:
            raise TalkspurtError(f"{self.labels.name}: labels read from a file have no probabilities to resegment")
        segments = self.probabilities.segments(self.labels.speakers, self.labels.duration, rules)
        labels = replace(self.labels, segments=segments)
        return replace(self, labels=labels, rules=rules, found_seconds=_seconds(labels))

    def missing_pad(self, pad: float) -> float:
        """How much the segments must still grow to have `pad` seconds on each side."""
        return max(pad - self.rules.pad, 0) if self.rules else pad

    def likeliest(self) -> tuple[Floats, float]:
        """The probability that anyone speaks, with its frame step. Labels from a file give a constant."""
        if self.probabilities is None:
            return np.ones(1, np.float32), _LABEL_STEP
        return self.probabilities.values.max(axis=0, initial=0), self.probabilities.step

    def named(self, name: str) -> "Result":
        return replace(self, labels=replace(self.labels, name=name))

    def on_clock_of(self, track: Alignment, duration: float, sources: Sources) -> "Result":
        """The result in the time of a `track` of so many seconds, for `sources` that are on that time already."""
        lines = [
            line._replace(words=tuple(_moved(list(line.words), track))) for line in _moved(self.labels.lines, track)
        ]
        labels = replace(self.labels, segments=_moved(self.labels.segments, track), lines=lines, duration=duration)
        probabilities = self.probabilities
        if probabilities is not None and not track.in_step:
            values, step = np.pad(probabilities.values, ((0, 0), (1, 1))), probabilities.step
            times = track.clock_time((np.arange(max(math.ceil(duration / step - 1e-6), 1)) + 0.5) * step)
            probabilities = Probabilities(values.take(np.floor(times / step).astype(int) + 1, 1, mode="clip"), step)
        found = _seconds(labels) if self.complete else None
        return replace(self, labels=labels, probabilities=probabilities, sources=sources, found_seconds=found)


def _seconds(labels: Labels) -> float:
    """Times are rounded as in a file, so that the sum is the same once they are read back."""
    return round(sum(round(end, 3) - round(start, 3) for start, end, _ in labels.segments), 3)


def _moved(items: list[Timed], track: Alignment) -> list[Timed]:
    """Those of `items` that the track recorded, in its time."""
    if track.in_step or not items:
        return items
    times = track.held_time(np.array([item[:2] for item in items], float)).clip(0).round(6).tolist()
    return [item._replace(start=start, end=end) for item, (start, end) in zip(items, times, strict=True) if end > start]
