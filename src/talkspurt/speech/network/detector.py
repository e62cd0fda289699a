"""The default detector: the shipped speech network on each channel's bands."""

from functools import reduce
from itertools import starmap

import numpy as np

from talkspurt.audio.source import Source
from talkspurt.audio.windows import overlapping, scored
from talkspurt.maths.logistic import sigmoid
from talkspurt.speech.channels import each_channel
from talkspurt.speech.network import features, review
from talkspurt.support.arrays import Floats
from talkspurt.support.cores import mapped
from talkspurt.support.networks import run_network

_REACH = 272  # frames on each side that one output of the network sees, rounded up to a stride
CONTEXT = features.CONTEXT + _REACH
_WINDOW = 8192  # frames scored at once: the context then adds 7% to the work
_WINDOW_CELLS = 8 * _WINDOW  # frames held at once over all channels


def window_size(channels: int) -> int:
    """How many frames to score at once."""
    return max(min(_WINDOW, _WINDOW_CELLS // channels // 512 * 512), 1024)


def probabilities(bands: Floats, kept: slice = slice(None), *, faint: bool = False) -> Floats:
    """(channels, frames, BANDS) powers to the `kept` frames' probability of speech, or with `faint` of any voice."""
    start, stop, _ = kept.indices(bands.shape[1])
    first, last = max(start - _REACH, 0), stop + -stop % features.STRIDE + _REACH

    def log_odds(powers: Floats) -> Floats:
        speech, voice, *_ = run_network("speech", features=features.speech_features(powers)[None, :, first:last])
        return (voice if faint else speech)[0, start - first : stop - first]

    return sigmoid(each_channel(bands, log_odds, kept))


def network_probabilities(source: Source, *, faint: bool) -> Floats:
    """For each frame, the probability on its likeliest channel. Unless `faint`, it has been reviewed."""
    bands, size = source.bands(), window_size(source.channels)
    if faint:
        return scored(bands, size, CONTEXT, lambda window, kept: probabilities(window, kept, faint=True).max(axis=0))

    def first_look(each: tuple[Floats, slice]) -> Floats:
        window, kept = each
        return np.stack([probabilities(window, kept), review.voice_powers(window[:, kept])], axis=2)

    def second_look(window: Floats, kept: slice) -> Floats:
        return reduce(np.maximum, (review.reviewed(*channel.T)[kept] for channel in window))

    looks = overlapping(mapped(first_look, overlapping(bands, size, CONTEXT)), 8 * size, review.CONTEXT)
    return np.concatenate([np.empty(0, np.float32), *starmap(second_look, looks)])
