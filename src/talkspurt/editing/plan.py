"""What an edit keeps, and what it turns down. Times are seconds on the clock of the labelled audio."""

import math
from dataclasses import dataclass, field

import numpy as np

from talkspurt.support.arrays import Doubles

FOREVER = 1e9  # seconds: beyond any recording, and still a whole number of samples
CROSSFADE = 0.02  # seconds, which hide a cut in room tone


@dataclass(frozen=True)
class Plan:
    """`kept` has the (spans, 2) that follow each other in the edit, on all tracks alike. The last may have no end.

    `quiet` has, by a track's name, the spans in which it is turned down to the gain `floor`. That takes `fade`
    seconds, which lie inside the spans if `fades_inside`, and otherwise around them. `sounds` has, also by a
    track's name, the laughs and soft replies that the labels lack.
    """

    kept: Doubles = field(default_factory=lambda: np.array([[0, math.inf]]))
    quiet: dict[str, Doubles] = field(default_factory=dict)
    floor: float = 0.0
    fade: float = 0.0
    fades_inside: bool = True
    crossfade: float = 0.0  # seconds for which each kept span runs on under the next
    sounds: dict[str, Doubles] = field(default_factory=dict)

    def starts(self) -> Doubles:
        """When each kept span starts in the edit."""
        return np.cumsum(np.r_[0, np.diff(self.kept).ravel()])[:-1]

    def pieces(self, rate: int) -> list[tuple[int, int]]:
        """The kept spans in samples. Places in the edit are rounded, not lengths, so all rates stay in step."""
        kept = np.minimum(self.kept, FOREVER)
        lengths = np.diff(np.rint(np.cumsum(np.r_[0, np.diff(kept).ravel()]) * rate))
        firsts = np.rint(kept[:, 0] * rate)
        return [(int(first), int(first + length)) for first, length in zip(firsts, lengths, strict=True)]


def complement(spans: Doubles) -> Doubles:
    """All time that disjoint, sorted spans leave out."""
    between = np.r_[-FOREVER, spans.ravel(), FOREVER].reshape(-1, 2)
    return between[between[:, 1] > between[:, 0]]
