"""The speech network: filters that are shared along frequency, then seconds of context."""

import torch
from torch import Tensor, nn

from talkspurt.audio.spectra import BANDS
from training.layers import FrameLogits, Residual, slow_branch
from training.layers import plain_convolution as convolution
from training.speech.live import LiveNetwork

WIDTH = 80
_BEST_LOG_ODDS = 0.5  # a probability of 0.62, chosen on the `dev` noise and the real labelled sets


class SpeechNetwork(nn.Module):
    """(batch, 2, frames, BANDS) features to four (batch, frames) outputs.

    They are the log-odds of speech, of any voice and of the foreground, and the voice's level over the frame's.
    """

    def __init__(self) -> None:
        super().__init__()
        self.layers = nn.Sequential(
            convolution(2, 16, (6, 4), stride=(2, 2), padding=(2, 1)),
            convolution(16, 32, (4, 3), stride=(4, 1), padding=(0, 1)),
            Residual(convolution(32, 32, (3, 3), padding=(1, 1))),
            Residual(convolution(32, 32, (3, 3), padding=(1, 3), dilation=(1, 3))),
            convolution(32, WIDTH, (BANDS // 8, 1)),
            *(Residual.in_time(WIDTH, dilation, convolution) for dilation in (1, 2, 4)),
            slow_branch(WIDTH, (1, 2, 4, 8, 11, 2, 1), convolution),
            *(Residual.in_time(WIDTH, dilation, convolution) for dilation in (2, 1)),
        )
        self.speech, self.voice, self.foreground, self.level = (FrameLogits(WIDTH) for _ in range(4))

    def forward(self, features: Tensor) -> tuple[Tensor, ...]:
        hidden = self.layers(features.transpose(2, 3).contiguous(memory_format=torch.channels_last))
        return self.speech(hidden), self.voice(hidden), self.foreground(hidden), self.level(hidden)


def with_threshold_at_half(network: nn.Module) -> nn.Module:
    """All methods share the default threshold of 0.5, so the one that suits the speech output is moved there."""
    with torch.no_grad():
        network["speech"].speech.bias -= _BEST_LOG_ODDS
    return network


def networks() -> nn.Module:
    """The two learn from the same mixtures, and `speech` teaches `live`."""
    return nn.ModuleDict({"speech": SpeechNetwork(), "live": LiveNetwork()})
