"""The default detector: the shipped speech network on each channel's bands."""

from typing import NamedTuple

from talkspurt.audio.source import Source
from talkspurt.audio.windows import scored
from talkspurt.maths.logistic import sigmoid
from talkspurt.speech.channels import each_channel
from talkspurt.speech.network import features
from talkspurt.support.arrays import Floats
from talkspurt.support.networks import run_network

_REACH = 272  # frames on each side that one output of the network sees, rounded up to a stride
CONTEXT = features.CONTEXT + _REACH
_WINDOW = 8192  # frames scored at once: the context then adds 7% to the work
_WINDOW_CELLS = 8 * _WINDOW  # frames held at once over all channels


class Outputs(NamedTuple):
    """For each frame: three log-odds, and the natural log of the voice's usual power over the frame's own."""

    speech: Floats
    voice: Floats
    foreground: Floats
    level: Floats


def window_size(channels: int) -> int:
    """How many frames to score at once."""
    return max(min(_WINDOW, _WINDOW_CELLS // channels // 512 * 512), 1024)


def outputs(powers: Floats, kept: slice) -> Outputs:
    """What the network says of the `kept` frames of one channel's (frames, BANDS) powers."""
    start, stop, _ = kept.indices(len(powers))
    first, last = max(start - _REACH, 0), stop + -stop % features.STRIDE + _REACH
    given = run_network("speech", features=features.speech_features(powers)[None, :, first:last])
    return Outputs(*(each[0, start - first : stop - first] for each in given))


def probabilities(bands: Floats, kept: slice = slice(None), *, faint: bool = False) -> Floats:
    """(channels, frames, BANDS) powers to the `kept` frames' probability of speech, or with `faint` of any voice."""

    def log_odds(powers: Floats) -> Floats:
        found = outputs(powers, kept)
        return found.voice if faint else found.speech

    return sigmoid(each_channel(bands, log_odds, kept))


def network_probabilities(source: Source, *, faint: bool) -> Floats:
    """For each frame, the probability on its likeliest channel."""

    def likeliest(window: Floats, kept: slice) -> Floats:
        return probabilities(window, kept, faint=faint).max(axis=0)

    return scored(source.bands(), window_size(source.channels), CONTEXT, likeliest)
