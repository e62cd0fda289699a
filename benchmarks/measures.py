"""Error measures in percent, pooled over recordings, with bootstrap intervals.

Each takes one array of scores and one of labels per recording, and returns a function of how often each
recording counts. That makes a resample cheap.
"""

from collections.abc import Callable, Sequence

import numpy as np

from benchmarks.rivals import GRID
from talkspurt.labels.spans import true_runs

Pooled = Callable[[np.ndarray], float]
_LEVELS = 2000  # thresholds on a curve
_RESAMPLES = 300


def roc(scores: Sequence[np.ndarray], labels: Sequence[np.ndarray]) -> Callable[[np.ndarray], tuple]:
    """The false-alarm and detection rates, as the threshold falls."""
    levels = np.unique(np.quantile(np.concatenate(scores).astype(float), np.linspace(0, 1, _LEVELS)))
    places = (len(levels) + 1 - np.searchsorted(levels, each, side="right") for each in scores)
    above = np.array(
        [
            [np.bincount(place[truth == kind], minlength=len(levels) + 2).cumsum() for kind in (False, True)]
            for place, truth in zip(places, labels, strict=True)
        ],
        float,
    )

    def rates(counts: np.ndarray) -> tuple:
        pooled = np.tensordot(counts, above, 1)
        return tuple(pooled / pooled[:, -1:])

    return rates


def crossing(false: np.ndarray, found: np.ndarray) -> float:
    """Where a curve's false alarms equal its misses."""
    return 100 * float(np.interp(1, false + found, false))


def equal_error_rate(scores: Sequence[np.ndarray], labels: Sequence[np.ndarray]) -> Pooled:
    rates = roc(scores, labels)
    return lambda counts: crossing(*rates(counts))


def _ratio(part: Callable, whole: Callable, scale: float = 100) -> Callable[..., Pooled]:
    def measure(scores: Sequence[np.ndarray], labels: Sequence[np.ndarray]) -> Pooled:
        pairs = list(zip((each > 0.5 for each in scores), labels, strict=True))
        parts, wholes = np.array([(part(found, truth), whole(truth)) for found, truth in pairs], float).T
        return lambda counts: scale * float(counts @ parts / (counts @ wholes))

    return measure


frame_error = _ratio(lambda found, truth: (found != truth).sum(), len)
marked = _ratio(lambda found, truth: (found & ~truth).sum(), lambda truth: (~truth).sum())
missed = _ratio(lambda found, truth: (truth & ~found).sum(), np.sum)
recall = _ratio(lambda found, truth: (found & truth).sum(), np.sum)
lost = _ratio(lambda found, truth: not (found & truth).any(), lambda _: 1)
triggered = _ratio(lambda found, _: found.any(), lambda _: 1)
alarms_per_hour = _ratio(lambda found, _: len(true_runs(found)), len, 3600 / GRID)
words_found = _ratio(
    lambda found, truth: sum(found[start:stop].mean() >= 0.5 for start, stop in true_runs(truth)),
    lambda truth: len(true_runs(truth)),
)


def estimate(measure: Callable[..., Pooled], scores: Sequence, labels: Sequence) -> float:
    return measure(scores, labels)(np.ones(len(scores)))


def with_interval(measure: Callable[..., Pooled], scores: Sequence, labels: Sequence) -> tuple[float, float, float]:
    """The figure, and its 95% interval over resamples of the recordings."""
    pooled, count = measure(scores, labels), len(scores)
    resamples = np.random.default_rng(0).multinomial(count, np.full(count, 1 / count), _RESAMPLES)
    return pooled(np.ones(count)), *np.nanpercentile([pooled(counts) for counts in resamples], [2.5, 97.5])
