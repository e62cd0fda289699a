"""The default detector for the near talker alone. Each channel has a near talker of its own."""

import numpy as np

from talkspurt.audio.source import Source
from talkspurt.audio.spectra import FRAME_STEP
from talkspurt.audio.windows import overlapping
from talkspurt.maths.logistic import sigmoid
from talkspurt.speech.channels import each_channel
from talkspurt.speech.foreground import NearTalker
from talkspurt.speech.network.detector import CONTEXT, outputs, window_size
from talkspurt.speech.network.features import SILENCE
from talkspurt.support.arrays import Floats
from talkspurt.support.cores import mapped


def foreground_probabilities(source: Source) -> Floats:
    """For each frame, the probability on its likeliest channel."""
    talkers, parts = [NearTalker(FRAME_STEP) for _ in range(source.channels)], [np.empty(0, np.float32)]
    windows = overlapping(source.bands(), window_size(source.channels), CONTEXT)
    for channels in mapped(lambda window: [_heard(powers, window[1]) for powers in window[0]], windows):
        limited = [
            np.minimum(log_odds, list(map(talker.hear, levels.tolist(), log_odds.tolist())), dtype=np.float32)
            for talker, (levels, log_odds) in zip(talkers, channels, strict=True)
        ]
        parts.append(sigmoid(np.max(limited, axis=0)))
    return np.concatenate(parts)


def _heard(powers: Floats, kept: slice) -> tuple[Floats, Floats]:
    """The level of the voice in each of a channel's `kept` frames, and the log-odds that it is in the foreground."""
    found = outputs(powers, kept)
    levels = found.level + np.log(powers[kept].mean(axis=1) + SILENCE)
    return levels, each_channel(powers[None], lambda _: found.foreground, kept)[0]
