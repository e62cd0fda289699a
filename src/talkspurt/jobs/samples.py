"""`load_audio`: the samples that talkspurt's times refer to."""

import numpy as np

from talkspurt.audio.downmix import Downmix
from talkspurt.audio.source import Audio, open_source
from talkspurt.support.arrays import Floats


def load_audio(audio: Audio, *, sample_rate: float | None = None, salvage: bool = False) -> Floats:
    """The whole recording as one channel at 16 kHz, as speech recognisers take it.

    A late start and gaps are silence, so a time in a result is the same time in these samples. Other decoders
    often leave them out.
    """
    with open_source(audio, sample_rate, salvage=salvage) as source:
        return np.concatenate(list(map(Downmix(), source.blocks())), axis=1)[0]
