"""The echo network, and its loss."""

import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits, interpolate

from talkspurt.speech.live.echo.bands import BANDS
from talkspurt.speech.live.echo.tracker import CLUES, MEMORY
from talkspurt.speech.live.network import LAG, STEP
from training.gradients import Batch

WIDTH, _FILTERED = 128, 48 * BANDS // 4
_SCALES = (0.3, 0.3, 0.3, 0.3, 0.3, 0.3, 0.3, 0.3, 150, 80, 2.5)  # bring each channel's spread close to 1
_MIDDLES = (-3, -4, -3, -5, -5, -3, -5, 3, 0, 0.008, 0.5)
_OF_MICROPHONE, _OF_PLAYBACK = (1, 1, 0, 1, 0, 0, 1, 0, 0, 0, 0), (0, 0, 1, 0, 1, 1, 0, 0, 0, 0, 0)  # the log bands
_NEWEST_SHARE, _AUDIBLE_SHARE = 0.25, 0.5  # of the loss
_PASTS = 16  # states that are kept between batches


class EchoNetwork(nn.Module):
    """The tracker's (batch, CHANNELS, frames, BANDS) features and (batch, steps, CLUES) to log-odds, with a state.

    The log-odds are (steps * batch, STEP + 2): that the user speaks in the frames that lie LAG before a step's
    own, and in its last; then that an echo can be heard.
    """

    def __init__(self) -> None:
        super().__init__()
        self.register_buffer("scales", torch.tensor(_SCALES)[:, None, None])
        self.register_buffer("offsets", -self.scales * torch.tensor(_MIDDLES)[:, None, None])
        self.filters = nn.Sequential(
            nn.Conv2d(len(_SCALES), 32, (2, 4), stride=2, padding=(0, 1)),
            nn.ReLU(inplace=True),
            nn.Conv2d(32, 48, (STEP // 2, 4), stride=(STEP // 2, 2), padding=(0, 1)),
            nn.ReLU(inplace=True),
        )
        self.summary, self.clues = nn.Linear(_FILTERED, WIDTH), nn.Linear(CLUES, WIDTH, bias=False)
        self.memory = nn.LSTM(WIDTH, MEMORY)
        self.logits = nn.Linear(MEMORY, STEP + 2)
        self.register_buffer("past", torch.zeros(2, 1, _PASTS, MEMORY))  # for training only
        nn.init.normal_(self.clues.weight)
        with torch.no_grad():  # the forget gates start out keeping from a few steps to a few seconds
            self.memory.bias_hh_l0[MEMORY : 2 * MEMORY] = torch.linspace(0, 3.3, MEMORY)
            self.memory.bias_hh_l0[:MEMORY] = -torch.linspace(0, 1.5, MEMORY)

    def forward(self, features: Tensor, clues: Tensor, hidden: Tensor, cell: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        filtered = self.filters(torch.addcmul(self.offsets, features, self.scales).clamp(-6, 6))
        steps = self.summary(filtered.permute(2, 0, 3, 1).reshape(-1, _FILTERED))
        steps = (steps + self.clues(clues.transpose(0, 1).reshape(-1, CLUES))).relu()
        outputs, (hidden, cell) = self.memory(steps.reshape(-1, len(features), WIDTH), (hidden, cell))
        return self.logits(outputs.reshape(-1, MEMORY)), hidden, cell


def loss(network: EchoNetwork, batch: Batch) -> Tensor:
    features = batch["features"].permute(0, 3, 1, 2)  # stored with the channels last
    log_odds = _from_any_past(network, _coloured(features) if network.training else features, batch["clues"]).float()
    spoken, costs, last = batch["spoken"], batch["costs"], slice(STEP - 1, None, STEP)
    parts = [
        (1, log_odds[..., :STEP].flatten(1)[:, LAG:], spoken[:, :-LAG], costs[:, :-LAG]),
        (_NEWEST_SHARE, log_odds[..., STEP], spoken[:, last], costs[:, last]),
        (_AUDIBLE_SHARE, log_odds[..., STEP + 1], batch["audible"][:, last], batch["audible_costs"][:, last]),
    ]
    return sum(share * binary_cross_entropy_with_logits(*scored) for share, *scored in parts)


def _from_any_past(network: EchoNetwork, features: Tensor, clues: Tensor) -> Tensor:
    """Half of the calls start from the state that another one left, so that the network can recover from any past."""
    size = len(features)
    past = network.past[:, :, torch.arange(size, device=features.device) % _PASTS]
    log_odds, *state = network(features, clues, *past.masked_fill(torch.rand(size, 1, device=features.device) < 0.5, 0))
    if network.training and size >= _PASTS:
        network.past.copy_(torch.stack(state).detach()[:, :, :_PASTS])
    return log_odds.reshape(-1, size, STEP + 2).transpose(0, 1)


def _coloured(features: Tensor) -> Tensor:
    """A call is seen several times: give each of its two signals another tone, and move all by up to two bands."""
    tones = interpolate(0.8 * torch.randn(len(features), 2, 5, device=features.device), BANDS, mode="linear")
    changes = torch.einsum("sc,nsb->nbc", features.new_tensor([_OF_MICROPHONE, _OF_PLAYBACK]), tones)
    bands = (torch.arange(BANDS, device=features.device) + torch.randint(-2, 3, (), device=features.device)).clamp(
        0, BANDS - 1
    )
    return features.permute(0, 2, 3, 1).index_select(2, bands).add_(changes[:, None].float()).permute(0, 3, 1, 2)
