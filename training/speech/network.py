"""The one-channel networks. Both start with filters that are shared along frequency."""

from torch import Tensor, nn

from talkspurt.audio.spectra import BANDS
from talkspurt.speech.live.features import STATE, STEP
from training.layers import FrameLogits, Residual, convolution, slow_branch

WIDTH = 96


class SpeechNetwork(nn.Module):
    """(batch, 2, frames, BANDS) features to the (batch, frames) log-odds of speech, and of any voice."""

    def __init__(self) -> None:
        super().__init__()
        self.layers = nn.Sequential(
            convolution(2, 16, (6, 4), stride=(2, 2), padding=(2, 1)),
            convolution(16, 32, (4, 3), stride=(4, 1), padding=(0, 1)),
            Residual(convolution(32, 32, (3, 3), padding=(1, 1))),
            convolution(32, WIDTH, (BANDS // 8, 1)),
            *(Residual.in_time(WIDTH, dilation) for dilation in (1, 2, 4)),
            slow_branch(WIDTH, dilations=(1, 2, 4, 8, 12, 2, 1)),
            *(Residual.in_time(WIDTH, dilation) for dilation in (2, 1)),
        )
        self.speech, self.voice = FrameLogits(WIDTH), FrameLogits(WIDTH)

    def forward(self, features: Tensor) -> tuple[Tensor, Tensor]:
        hidden = self.layers(features.transpose(2, 3))
        return self.speech(hidden), self.voice(hidden)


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
        self.summary = nn.Sequential(nn.Linear(32 * BANDS // 8, WIDTH), nn.ReLU(inplace=True))
        self.memory = nn.LSTM(WIDTH, STATE)
        self.logits = nn.Linear(STATE, STEP + 1)

    def forward(self, features: Tensor, hidden: Tensor, cell: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        steps = self.summary(self.filters(features).permute(2, 0, 1, 3).reshape(-1, 32 * BANDS // 8))
        outputs, (hidden, cell) = self.memory(steps.reshape(-1, len(features), WIDTH), (hidden, cell))
        return self.logits(outputs.reshape(-1, STATE)), hidden, cell


def networks() -> nn.Module:
    """The two learn together, from the same mixtures, and `speech` teaches `live`."""
    return nn.ModuleDict({"speech": SpeechNetwork(), "live": LiveNetwork()})
