"""The live network: running features, filters that are shared along frequency, and an LSTM."""

import torch
from torch import Tensor, nn
from torch.nn.functional import hardsigmoid

from talkspurt.audio.spectra import BANDS, MEL_FILTERS
from talkspurt.speech.live.network import FRESH, MEMORY, SCORES, STEP
from talkspurt.speech.network.features import FLOOR
from training.layers import Residual
from training.layers import plain_convolution as convolution

SILENCE = 1e-36  # the least power of a band, so that it has a log
_SOUNDING = 70  # a log power below minus this is digital silence
_REMEMBERED = 32  # steps over which the running means forget: 2 s
_DEEPEST = -12  # of a band's log power against its running mean; what is lower is not told apart from nothing
_WIDTH = 96
_PASTS = 16  # states that are kept between batches
_FLOORS = torch.eye(BANDS) + FLOOR / BANDS  # gives each band a trace of the frame's mean power


def features(logs: Tensor, means: Tensor, heard: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """A step's (streams, STEP, BANDS) log powers as (streams, STEP + 1, BANDS) features, and the next state.

    They are each band against its running mean, and the shape of those means, so none depends on gain.
    `heard` counts the steps so far. Digital silence leaves both it and the means alone.
    """
    sounding = hardsigmoid(logs.amin(dim=(1, 2), keepdim=True) + _SOUNDING)
    heard = (heard + sounding).clamp(max=_REMEMBERED)
    means = means + sounding / heard * (logs.mean(dim=1, keepdim=True) - means)
    return torch.cat([logs - means, means - means.mean(dim=2, keepdim=True)], dim=1).clamp(min=_DEEPEST), means, heard


class LiveNetwork(nn.Module):
    """One step of many streams, as it is shipped. `over_time` takes many steps at once, for training."""

    def __init__(self) -> None:
        super().__init__()
        self.filters = nn.Sequential(
            convolution(STEP + 1, 32, (1, 6), stride=(1, 2), padding=(0, 2)),
            convolution(32, 32, (1, 4), stride=(1, 4)),
            Residual(convolution(32, 32, (1, 3), padding=(0, 1))),
            convolution(32, _WIDTH, (1, BANDS // 8)),
        )
        self.memory = nn.LSTM(_WIDTH, MEMORY)
        self.scores = nn.Linear(MEMORY, SCORES)
        self.register_buffer("mel", torch.from_numpy(MEL_FILTERS) @ _FLOORS, persistent=False)
        self.register_buffer("fresh", torch.from_numpy(FRESH), persistent=False)
        self.register_buffer("past", torch.from_numpy(FRESH).repeat(_PASTS, 1))  # for training only
        with torch.no_grad():  # the forget gates start out keeping from a few steps to a few seconds
            self.memory.bias_hh_l0[MEMORY : 2 * MEMORY] = torch.linspace(0, 3.5, MEMORY)
            self.memory.bias_hh_l0[:MEMORY] = -torch.linspace(0, 2, MEMORY)

    def forward(self, magnitudes: Tensor, means: Tensor, heard: Tensor, hidden: Tensor, cell: Tensor) -> tuple:
        """(streams, STEP, bins) to the scores, the step's mean power, and the four parts of the next state."""
        bands = (magnitudes * magnitudes) @ self.mel
        seen, means, heard = features(bands.clamp(min=SILENCE).log(), means, heard)
        summary = self.filters(seen[:, :, None]).reshape(1, -1, _WIDTH)
        _, (hidden, cell) = self.memory(summary, (hidden, cell))
        return self.scores(hidden), bands.mean(dim=(1, 2)), means, heard, hidden, cell

    def over_time(self, logs: Tensor, means: Tensor, heard: Tensor, hidden: Tensor, cell: Tensor) -> tuple:
        """(streams, frames, BANDS) log powers to (streams, steps, SCORES), and the last state."""
        steps = []
        for step in logs.split(STEP, dim=1):
            seen, means, heard = features(step, means, heard)
            steps.append(seen)
        filtered = self.filters(torch.stack(steps, dim=2).contiguous(memory_format=torch.channels_last))
        outputs, (hidden, cell) = self.memory(filtered[..., 0].permute(2, 0, 1), (hidden, cell))
        return self.scores(outputs).transpose(0, 1), means, heard, hidden, cell


def log_bands(bands: Tensor) -> Tensor:
    """As the shipped network takes the log of (..., BANDS) powers."""
    return (bands @ _FLOORS).clamp(min=SILENCE).log()
