"""What all pictures share: colours, and curves thinned to what a screen can show."""

from itertools import cycle

import numpy as np

from talkspurt.labels.segments import Labels
from talkspurt.support.errors import TalkspurtError

# After Okabe and Ito, whose colours stay apart for colour-blind readers
_COLOURS = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#8a6fd1", "#8c8c3a")
MAX_LANES = 100


def colours(labels: Labels) -> dict[str, str]:
    """A colour for each speaker."""
    speakers = labels.spans()
    if len(speakers) > MAX_LANES:
        raise TalkspurtError(f"{labels.name}: {len(speakers)} speakers are more than the {MAX_LANES} of a picture")
    return dict(zip(speakers, cycle(_COLOURS), strict=False))


def thinned(values: np.ndarray, most: int) -> tuple[np.ndarray, int]:
    """The largest of every so many values along the last axis, leaving at most `most`; and how many that is."""
    group = -(-max(values.shape[-1], 1) // most)
    return np.maximum.reduceat(values, np.arange(0, values.shape[-1], group), axis=-1), group
