"""The one routine that turns any method's probabilities into segments."""

import math
from typing import TypeVar

import numpy as np

from talkspurt.labels.rules import SLACK, SegmentRules
from talkspurt.support.arrays import Doubles, Flags, Floats, Integers

Spans = TypeVar("Spans", Doubles, Integers)
_PAUSE = 0.3  # seconds over which a pause's depth is judged, so that a long one beats a flicker


def find_spans(probabilities: Floats, frame_step: float, duration: float, rules: SegmentRules) -> Doubles:
    """Sorted (spans, 2) starts and ends inside [0, duration], from one speaker's frame probabilities."""
    edges = true_runs(probabilities >= rules.closing)
    opened = np.append(np.flatnonzero(probabilities >= rules.threshold), len(probabilities))
    edges[:, 0] = opened[np.searchsorted(opened, edges[:, 0])]
    spans = np.minimum(edges[edges[:, 0] < edges[:, 1]] * frame_step, duration)
    return shaped(spans, duration, rules, probabilities, frame_step)


def shaped(spans: Doubles, duration: float, rules: SegmentRules, probabilities: Floats, frame_step: float) -> Doubles:
    """Spans sorted by start, after the rules on lengths."""
    spans = bridged(spans, rules.min_silence - SLACK)
    spans = spans[spans[:, 1] - spans[:, 0] >= max(rules.min_speech - SLACK, SLACK)]
    spans = bridged(spans, 2 * rules.pad + SLACK)
    padded = (spans + np.array([-rules.pad, rules.pad])).clip(0, duration)
    return limited(spans, padded, rules.max_speech, probabilities, frame_step)


def limited(spans: Doubles, padded: Doubles, longest: float, probabilities: Floats, frame_step: float) -> Doubles:
    """The `padded` form of disjoint `spans`, with those over `longest` split at their deepest pauses."""
    too_long = np.flatnonzero(padded[:, 1] - padded[:, 0] > longest + SLACK)
    if not too_long.size:
        return padded

    reach = max(round(_PAUSE / frame_step / 2), 1)
    depths = np.convolve(np.pad(probabilities, reach, mode="edge"), np.hanning(2 * reach + 1), "valid")
    cuts = [cut for k in too_long for cut in _cuts(depths, frame_step, spans[k], padded[k], longest)]
    return np.sort(np.concatenate([padded.ravel(), cuts, cuts])).reshape(-1, 2)


def true_runs(flags: Flags) -> Integers:
    """The (runs, 2) first and last-plus-one indices of each run of True."""
    padded = np.zeros(len(flags) + 2, bool)
    padded[1:-1] = flags
    return (padded[1:] != padded[:-1]).nonzero()[0].reshape(-1, 2)


def bridged(spans: Spans, gap: float) -> Spans:
    """Spans sorted by start, with those less than `gap` apart joined."""
    if len(spans) < 2:
        return spans
    edges, kept = spans.copy(), np.ones(spans.shape, bool)
    np.maximum.accumulate(spans[:, 1], out=edges[:, 1])
    kept[1:, 0] = kept[:-1, 1] = edges[1:, 0] - edges[:-1, 1] >= gap
    return edges[kept].reshape(-1, 2)


def _cuts(depths: Doubles, step: float, span: Doubles, padded: Doubles, longest: float) -> list[float]:
    """Where to split: each time at the deepest pause within reach, and not in the span's fading ends."""
    cuts: list[float] = []
    start, margin = padded[0], min(longest / 10, 0.5)
    while padded[1] - start > longest + SLACK:
        last = int((start + longest + SLACK) / step)
        first = min(math.ceil((max(start, span[0]) + margin) / step), last)
        last = max(min(last, int((span[1] - margin) / step)), first)
        candidates = depths[first : last + 1].round(4)[::-1]  # of equally deep pauses, the last
        start = (first + len(candidates) - 1 - int(candidates.argmin())) * step if candidates.size else last * step
        cuts.append(start)
    return cuts
