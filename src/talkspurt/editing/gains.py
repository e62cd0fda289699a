"""Gains that open and close without a click."""

import numpy as np

from talkspurt.support.arrays import Doubles


def ramp(samples: int) -> np.ndarray:
    """From just over 0 to just under 1, along half a cosine."""
    return np.sin(np.pi / 2 * np.arange(1, samples + 1) / (samples + 1), dtype=np.float32) ** 2


class GainCurve:
    """1 inside disjoint, sorted spans, falling to 0 along half a cosine in the `fade` seconds outside them."""

    def __init__(self, spans: Doubles, fade: float, rate: int) -> None:
        edges = np.stack([np.floor(spans[:, 0] * rate + 1e-6), np.ceil(spans[:, 1] * rate - 1e-6)], axis=1)
        self._starts, self._stops = edges.astype(np.int64).T.copy()
        self._fade = round(fade * rate)
        self._ramp = ramp(self._fade)

    def __call__(self, start: int, count: int) -> np.ndarray:
        """The curve for `count` samples from `start`."""
        curve, fade = np.zeros(count, np.float32), self._fade
        near = slice(np.searchsorted(self._stops, start - fade), np.searchsorted(self._starts, start + count + fade))
        for first, stop in zip(self._starts[near] - start, self._stops[near] - start, strict=True):
            curve[max(first, 0) : max(stop, 0)] = 1
            for at, slope in ((first - fade, self._ramp), (stop, self._ramp[::-1])):
                part = curve[max(at, 0) : max(at + fade, 0)]
                np.maximum(part, slope[max(-at, 0) :][: len(part)], out=part)
        return curve
