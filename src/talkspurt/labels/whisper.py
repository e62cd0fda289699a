"""Speech as the clips that Whisper takes."""

import numpy as np

from talkspurt.labels.rules import SegmentRules
from talkspurt.labels.segments import Labels
from talkspurt.labels.spans import shaped
from talkspurt.support.arrays import Doubles, Floats

_LONGEST = 29.99  # seconds; the batched pipeline reads 30 of each clip, and rounds its ends to samples
_PAUSE = 1.0  # seconds; each clip costs a whole pass of the encoder, so sentences stay together


def clips(labels: Labels, pad: float, probabilities: Floats, frame_step: float) -> Doubles:
    """(clips, 2) starts and ends. Silence gets one empty clip, since no clip would stand for the whole recording."""
    rules = SegmentRules(min_speech=0, min_silence=_PAUSE, pad=pad, max_speech=_LONGEST)
    found = shaped(labels.anyone(), labels.duration, rules, probabilities, frame_step).round(3)
    return found if len(found) else np.zeros((1, 2))
