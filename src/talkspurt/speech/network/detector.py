"""The default detector: the shipped speech network on each channel's bands."""

from talkspurt.audio.source import Source
from talkspurt.audio.windows import scored
from talkspurt.maths.logistic import sigmoid
from talkspurt.speech.channels import each_channel
from talkspurt.speech.network import features
from talkspurt.support.arrays import Floats
from talkspurt.support.errors import TalkspurtError
from talkspurt.support.networks import run_network

_REACH = 272  # frames on each side that one output of the network sees, rounded up to a stride
CONTEXT = features.CONTEXT + _REACH
_WINDOW = 8192  # frames scored at once: the context then adds 7% to the work
_WINDOW_CELLS = 8 * _WINDOW  # frames held at once over all channels


def window_size(channels: int) -> int:
    """How many frames to score at once."""
    return max(min(_WINDOW, _WINDOW_CELLS // channels // 512 * 512), 1024)


def probabilities(bands: Floats, kept: slice = slice(None), *, faint: bool = False, foreground: bool = False) -> Floats:
    """(channels, frames, BANDS) powers to the `kept` frames' probability of speech.

    With `faint` it is that of any voice, and with `foreground` that of the near talker alone.
    """
    if faint and foreground:
        raise TalkspurtError("faint adds the voices that foreground leaves out; choose one of them")
    start, stop, _ = kept.indices(bands.shape[1])
    first, last = max(start - _REACH, 0), stop + -stop % features.STRIDE + _REACH

    def log_odds(powers: Floats) -> Floats:
        speech, voice, near = run_network("speech", features=features.speech_features(powers)[None, :, first:last])
        return (voice if faint else near if foreground else speech)[0, start - first : stop - first]

    return sigmoid(each_channel(bands, log_odds, kept))


def network_probabilities(source: Source, *, faint: bool, foreground: bool = False) -> Floats:
    """For each frame, the probability on its likeliest channel."""

    def likeliest(window: Floats, kept: slice) -> Floats:
        return probabilities(window, kept, faint=faint, foreground=foreground).max(axis=0)

    return scored(source.bands(), window_size(source.channels), CONTEXT, likeliest)
