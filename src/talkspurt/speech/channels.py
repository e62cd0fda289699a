"""Scoring each channel by itself, as every one-channel method does."""

from collections.abc import Callable

import numpy as np

from talkspurt.speech.network.features import SILENCE
from talkspurt.support.arrays import Flags, Floats

NEVER = np.float32(-1e4)  # the log-odds of speech in digital silence
_GATED = 13  # frames; gates leave gaps of up to 0.2 s in speech


def each_channel(powers: Floats, log_odds: Callable[[Floats], Floats], frames: slice = slice(None)) -> Floats:
    """(channels, frames) scores of (channels, frames, bands) powers. `log_odds` scores one channel's `frames`."""
    totals = powers @ np.full(powers.shape[2], 1 / powers.shape[2], np.float32)
    scores = np.full(totals[:, frames].shape, NEVER)
    for channel, total in enumerate(totals):
        sounding = total > SILENCE
        # Mono saved as stereo is common, and so are opposite phases: the same powers need no second run.
        twin = next((other for other in range(channel) if np.array_equal(totals[other], total)), None)
        if twin is not None:
            scores[channel] = scores[twin]
        elif sounding.any():
            np.copyto(scores[channel], log_odds(powers[channel]), where=_near_sound(sounding)[frames])
    return scores


def _near_sound(sounding: Flags) -> Flags:
    """False in digital silence, apart from short gaps between sounds."""
    if sounding.all():
        return sounding
    frames = np.arange(len(sounding))
    previous = np.maximum.accumulate(np.where(sounding, frames, -len(frames) - _GATED))
    following = np.minimum.accumulate(np.where(sounding, frames, 2 * len(frames) + _GATED)[::-1])[::-1]
    return np.asarray(following - previous <= _GATED)
