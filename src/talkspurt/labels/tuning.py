"""The segment rules that best reproduce someone's own labels, with a cross-validated error."""

from collections.abc import Iterator, Sequence
from itertools import product
from typing import NamedTuple

import numpy as np

from talkspurt.labels.rules import SegmentRules
from talkspurt.labels.spans import find_spans, shaped
from talkspurt.support import progress
from talkspurt.support.arrays import Doubles, Floats

_CHOICES = {
    "threshold": (0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9),
    "hysteresis": (0, 0.15, 0.3),
    "min_speech": (0.04, 0.15, 0.3),
    "min_silence": (0.05, 0.1, 0.15, 0.2, 0.3, 0.4, 0.5, 0.7, 1, 1.5, 2, 3),
    "pad": (0, 0.03, 0.06, 0.1, 0.15, 0.2, 0.3, 0.5),
}
_APART = 10.0  # seconds between two recordings on the common timeline, which no rule bridges
_FOLDS = 5
_WORTH = 0.01  # share of the error that changing an option must save, so that chance changes none


class Example(NamedTuple):
    """One recording's frame probabilities, and the (spans, 2) that should come of them."""

    probabilities: Floats
    step: float
    duration: float
    truth: Doubles


class Tuning(NamedTuple):
    """The errors are detection errors. `after` comes from recordings that the rules were not fitted to."""

    rules: SegmentRules
    before: float
    after: float


def tuned(examples: Sequence[Example], usual: SegmentRules) -> Tuning:
    """The `usual` rules stay unless others do better on held-out audio."""
    timeline = _Timeline(examples)
    candidates, errors = zip(*_tried(examples, timeline, usual), strict=True)
    seconds = np.array(errors)  # (candidates, folds)
    changes = np.array([sum(getattr(rules, name) != getattr(usual, name) for name in _CHOICES) for rules in candidates])
    handicaps = 1 + _WORTH * changes

    def best(totals: Doubles) -> int:
        return int(((totals + 1e-3) * handicaps).argmin())

    total = seconds.sum(axis=1)
    held_out = sum(own[best(total - own)] for own in seconds.T)
    before, after = float(total[changes == 0][0] / timeline.speech), float(held_out / timeline.speech)
    return Tuning(candidates[best(total)] if after < before else usual, before, after)


def _tried(
    examples: Sequence[Example], timeline: "_Timeline", usual: SegmentRules
) -> Iterator[tuple[SegmentRules, Doubles]]:
    """Every combination of the choices and the usual values, with its wrong seconds in each fold."""
    values = [sorted({*choices, getattr(usual, name)}) for name, choices in _CHOICES.items()]
    levels = list(product(*values[:2]))
    for done, (threshold, hysteresis) in enumerate(levels):
        progress.report("Trying rules", done, len(levels))
        bare = SegmentRules(threshold, hysteresis, min_speech=0, min_silence=0)
        spans = timeline.joined([find_spans(*example[:3], bare) for example in examples])
        for lengths in product(*values[2:]):
            rules = SegmentRules(threshold, hysteresis, *lengths)
            yield rules, timeline.wrong(shaped(spans, np.inf, rules, np.empty(0, np.float32), 0))


class _Timeline:
    """All recordings one after the other, so that a set of rules is tried on all at once."""

    def __init__(self, examples: Sequence[Example]) -> None:
        durations = np.array([example.duration for example in examples])
        self._starts = np.cumsum(np.r_[0, durations[:-1]] + _APART)
        recorded = np.stack([self._starts, self._starts + durations], axis=1)
        truth = self.joined([example.truth.clip(0, example.duration) for example in examples])
        self.speech = float(np.diff(truth).sum())
        # Marking a second costs one if it is not speech, and saves one if it is.
        self._times = np.unique(np.concatenate([recorded, truth]))
        self._costs = _covered(recorded, self._times) - 2 * _covered(truth, self._times)
        # Folds are whole recordings; too few are cut into pieces.
        pieces = -(-_FOLDS // len(examples))
        self._ends = (self._starts[:, None] + durations[:, None] * np.arange(1, pieces + 1) / pieces).ravel()
        self._folds = np.arange(len(self._ends)) % _FOLDS
        self._missed = _covered(truth, self._ends)

    def joined(self, spans: Sequence[Doubles]) -> Doubles:
        return np.concatenate([own + start for own, start in zip(spans, self._starts, strict=True)])

    def wrong(self, spans: Doubles) -> Doubles:
        """The missed and false seconds in each fold, if these disjoint spans are marked."""
        costs = np.interp(spans, self._times, self._costs)
        costs[:, 0] *= -1
        passed = np.searchsorted(spans.ravel(), self._ends)
        so_far = np.r_[0, costs.cumsum()][passed] + passed % 2 * np.interp(self._ends, self._times, self._costs)
        return np.bincount(self._folds, np.diff(so_far + self._missed, prepend=0)).astype(float)


def _covered(spans: Doubles, times: Doubles) -> Doubles:
    """The seconds of sorted, disjoint spans that lie before each time."""
    return np.interp(times, spans.ravel(), np.cumsum(np.diff(spans, prepend=spans[:, :1])))
