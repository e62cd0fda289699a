"""The one-channel networks. Both start with filters that are shared along frequency."""

import torch
from torch import Tensor, nn

from talkspurt.audio.spectra import BANDS
from talkspurt.speech.live.features import STATE, STEP
from training.layers import FrameLogits, Residual, slow_branch
from training.layers import plain_convolution as convolution

WIDTH, LIVE_WIDTH = 80, 96
_BEST_LOG_ODDS = 0.5  # a probability of 0.62, chosen on the `dev` noise and the real labelled sets
_PASTS = 16  # states that the live network keeps between batches


class SpeechNetwork(nn.Module):
    """(batch, 2, frames, BANDS) features to (batch, frames) log-odds: of speech, any voice, and the foreground."""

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
        self.speech, self.voice, self.foreground = FrameLogits(WIDTH), FrameLogits(WIDTH), FrameLogits(WIDTH)

    def forward(self, features: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        hidden = self.layers(features.transpose(2, 3))
        return self.speech(hidden), self.voice(hidden), self.foreground(hidden)


class LiveNetwork(nn.Module):
    """(batch, 2, (1 + steps) * STEP, BANDS) features and an LSTM's state to log-odds and the next state.

    The log-odds are (steps * batch, STEP + 1): of the frames that lie LAG before a step's own, then of its last.
    """

    def __init__(self) -> None:
        super().__init__()
        self.filters = nn.Sequential(
            nn.Conv2d(2, 16, (2 * STEP, 6), stride=(STEP, 2), padding=(0, 2)),
            nn.ReLU(inplace=True),
            nn.Conv2d(16, 32, (1, 4), stride=(1, 4)),
            nn.ReLU(inplace=True),
        )
        self.summary = nn.Sequential(nn.Linear(32 * BANDS // 8, LIVE_WIDTH), nn.ReLU(inplace=True))
        self.memory = nn.LSTM(LIVE_WIDTH, STATE)
        self.logits = nn.Linear(STATE, STEP + 1)
        self.register_buffer("past", torch.zeros(2, 1, _PASTS, STATE))  # for training only
        with torch.no_grad():  # the forget gates start out keeping from a few steps to a few seconds
            self.memory.bias_hh_l0[STATE : 2 * STATE] = torch.linspace(0, 4, STATE)
            self.memory.bias_hh_l0[:STATE] = -torch.linspace(0, 2, STATE)

    def forward(self, features: Tensor, hidden: Tensor, cell: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        steps = self.summary(self.filters(features).permute(2, 0, 1, 3).reshape(-1, 32 * BANDS // 8))
        outputs, (hidden, cell) = self.memory(steps.reshape(-1, len(features), LIVE_WIDTH), (hidden, cell))
        return self.logits(outputs.reshape(-1, STATE)), hidden, cell


def with_threshold_at_half(network: nn.Module) -> nn.Module:
    """All methods share the default threshold of 0.5, so the one that suits the speech output is moved there."""
    with torch.no_grad():
        network["speech"].speech.bias -= _BEST_LOG_ODDS
    return network


def networks() -> nn.Module:
    """The two learn from the same mixtures, and `speech` teaches `live`."""
    return nn.ModuleDict({"speech": SpeechNetwork(), "live": LiveNetwork()})
