"""The live network's loss."""

import math
from collections.abc import Sequence

import torch
from torch import Tensor, nn

from talkspurt.speech.live import network as live
from talkspurt.speech.live.network import LAG, STEP
from training.gradients import Batch
from training.speech.errors import cross_entropy, level_loss
from training.speech.live import SILENCE
from training.speech.targets import FOREGROUND, LEVEL, LIVE, SPEECH, VOICE

_OUTPUTS = [(live.SPEECH, LIVE, 1), (live.FOREGROUND, FOREGROUND, 0.3)]  # columns, row of targets, share of the loss
_NEWEST_SHARE = 0.25  # for the guess at a step's newest frame
_FRESH, _FRESH_FEATURES = 0.3, 0.7  # shares of the mixtures that start without the LSTM's past, and without the means'
_GATED = 0.08  # share of the mixtures


def blended(targets: Tensor, log_odds: Sequence[Tensor]) -> Tensor:
    """The `targets`, with half of the live network's taken from what the speech network says."""
    targets = targets.clone()
    for row, output in ((LIVE, SPEECH), (FOREGROUND, FOREGROUND)):
        targets[:, row] = (targets[:, row] + log_odds[output].detach().float().sigmoid()) / 2
    return targets


def live_loss(network: nn.Module, batch: Batch) -> Tensor:
    logs, targets, costs = batch["live"][:, 0].float(), batch["targets"], batch["costs"]
    scores = _from_any_past(network, _gated(logs, targets[:, VOICE]) if network.training else logs).float()
    last, loss = slice(STEP - 1, None, STEP), 0
    for columns, row, share in _OUTPUTS:
        log_odds, target, cost = scores[..., columns], targets[:, row], costs[:, row]
        decided = cross_entropy(log_odds[..., :STEP].flatten(1)[:, LAG:], target[:, :-LAG], cost[:, :-LAG])
        loss += share * (decided + _NEWEST_SHARE * cross_entropy(log_odds[..., STEP], target[:, last], cost[:, last]))

    # The targets are against each frame's power, and the network's one estimate a step is against the step's.
    frame_levels = logs.logsumexp(dim=2)
    step_levels = frame_levels.unflatten(1, (-1, STEP)).logsumexp(dim=2) - math.log(STEP)
    levels = (scores[..., live.LEVEL] + step_levels).repeat_interleave(STEP, dim=1)[:, LAG:] - frame_levels[:, :-LAG]
    return loss + level_loss(levels, targets[:, LEVEL, :-LAG], costs[:, LEVEL, :-LAG])


def live_probabilities(network: nn.Module, logs: Tensor) -> Tensor:
    """Of speech in each frame, though LAG frames late."""
    return _from_any_past(network, logs[:, 0])[..., live.SPEECH][..., :STEP].flatten(1).float().sigmoid()


def _gated(logs: Tensor, voice: Tensor) -> Tensor:
    """In some mixtures the quietest frames without a voice become digital silence, as on many calls."""
    levels, (chance, depth) = logs.amax(dim=2), torch.rand(2, len(logs), 1, device=logs.device)
    shut = (chance < _GATED) & (voice == 0) & (levels < levels.amax(dim=1, keepdim=True) - 3 - 5 * depth)
    return logs.masked_fill(shut[..., None], math.log(SILENCE))


def _from_any_past(network: nn.Module, logs: Tensor) -> Tensor:
    """Many mixtures start from the state that another one left, so that the network can recover from any past."""
    size, device, kept = len(logs), logs.device, len(network.past)
    past = network.past[torch.arange(size, device=device) % kept]
    draw = torch.rand(size, 1, device=device)
    memory, running = (torch.where(draw < share, network.fresh, past) for share in (_FRESH, _FRESH_FEATURES))
    means = running[:, None, live.MEANS] + 1.5 * torch.randn(size, 1, 1, device=device)  # as if the gain had jumped
    hidden, cell = (memory[None, :, part].contiguous() for part in (live.HIDDEN, live.CELL))
    scores, *state = network.over_time(logs, means, running[:, None, live.HEARD], hidden, cell)
    if network.training and size >= kept:
        network.past.copy_(torch.cat([part.detach().reshape(size, -1).float() for part in state], dim=1)[:kept])
    return scores
