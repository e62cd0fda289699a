"""The losses of the one-channel networks, and how often each example is drawn."""

import math
from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits, smooth_l1_loss

from talkspurt.audio.spectra import BANDS
from talkspurt.speech.live import network as live
from talkspurt.speech.live.network import LAG, STEP
from talkspurt.speech.network.features import STRIDE
from training.gradients import Batch
from training.speech.live import SILENCE
from training.speech.targets import FOREGROUND, LEVEL, LIVE, SPEECH, VOICE

_SHARES = {SPEECH: 1, VOICE: 0.5, FOREGROUND: 0.2}  # of the loss
_LEVEL_SHARE = 0.04
_LIVE_OUTPUTS = (
    (live.SPEECH, LIVE, SPEECH, 1),
    (live.FOREGROUND, FOREGROUND, FOREGROUND, 0.3),
)  # target, teacher, share
_NEWEST_SHARE = 0.25  # for the live network's guess at its newest frame
_CHANCES = (0.06, 0.45)  # the least and the most; the worst examples are often wrongly labelled
_USUAL_CHANCE = 0.2
_BAND_SHIFT = 2
_SHORTEST_CROPPED = 256  # frames


def speech_loss(network: nn.Module, batch: Batch) -> Tensor:
    batch = _prepared(network, batch)
    return _decisions_loss(network["speech"](batch["features"]), batch)


def joint_loss(network: nn.Module, batch: Batch) -> Tensor:
    """For both networks, and also for their estimates of the voice's level."""
    batch = _prepared(network, batch)
    *log_odds, levels = network["speech"](batch["features"])
    own = _decisions_loss(log_odds, batch) + _level_loss(levels, batch["targets"][:, LEVEL], batch["costs"][:, LEVEL])
    return own + _live_loss(network["live"], batch, [each.detach().float().sigmoid() for each in log_odds])


def _decisions_loss(log_odds: Sequence[Tensor], batch: Batch) -> Tensor:
    targets, costs = batch["targets"], batch["costs"]
    return sum(share * _cross_entropy(log_odds[row], targets[:, row], costs[:, row]) for row, share in _SHARES.items())


def _live_loss(network: nn.Module, batch: Batch, taught: list[Tensor]) -> Tensor:
    """Half of each target is what the speech network says."""
    logs, targets, costs = batch["live"][:, 0].float(), batch["targets"], batch["costs"]
    scores = _from_any_past(network, _gated(logs, targets[:, VOICE]) if network.training else logs).float()
    last, loss = slice(STEP - 1, None, STEP), 0
    for columns, row, teacher, share in _LIVE_OUTPUTS:
        log_odds, target, cost = scores[..., columns], (targets[:, row] + taught[teacher]) / 2, costs[:, row]
        decided = _cross_entropy(log_odds[..., :STEP].flatten(1)[:, LAG:], target[:, :-LAG], cost[:, :-LAG])
        loss += share * (decided + _NEWEST_SHARE * _cross_entropy(log_odds[..., STEP], target[:, last], cost[:, last]))

    frame_levels = logs.logsumexp(dim=2)
    step_levels = frame_levels.unflatten(1, (-1, STEP)).logsumexp(dim=2) - math.log(STEP)
    levels = (scores[..., live.LEVEL] + step_levels).repeat_interleave(STEP, dim=1)[:, LAG:] - frame_levels[:, :-LAG]
    return loss + _level_loss(levels, targets[:, LEVEL, :-LAG], costs[:, LEVEL, :-LAG])


def difficulty(network: nn.Module, batch: Batch) -> Tensor:
    """How often to draw each example. Most noise is soon easy, and the rare noise that fools the network is not."""
    speech = network["speech"](batch["features"].flatten(0, 1))[SPEECH].float().sigmoid()
    targets, costs = (batch[name].flatten(0, 1)[:, SPEECH] for name in ("targets", "costs"))
    errors = (costs * (speech - targets) ** 2).reshape(len(batch["targets"]), -1).mean(dim=1)
    return errors.sqrt().clamp(*_CHANCES)


def false_alarms(network: nn.Module, batch: Batch) -> Tensor:
    """As `difficulty`, for noise alone. Talk that is hard has mostly drowned, and more of it teaches only to guess."""
    spoken = batch["targets"][:, :, VOICE].flatten(1).amax(dim=1) > 0
    chances = torch.full_like(spoken, _USUAL_CHANCE, dtype=torch.float32)
    if not spoken.all():
        chances[~spoken] = difficulty(network, {name: values[~spoken] for name, values in batch.items()})
    return chances


def _cross_entropy(log_odds: Tensor, targets: Tensor, weights: Tensor) -> Tensor:
    return binary_cross_entropy_with_logits(log_odds.float(), targets, weights)


def _level_loss(levels: Tensor, targets: Tensor, weights: Tensor) -> Tensor:
    return _LEVEL_SHARE * (smooth_l1_loss(levels.float(), targets, reduction="none", beta=0.5) * weights).mean()


def _gated(logs: Tensor, voice: Tensor) -> Tensor:
    """In some mixtures the quietest frames without a voice become digital silence, as on many calls."""
    levels, (chance, depth) = logs.amax(dim=2), torch.rand(2, len(logs), 1, device=logs.device)
    shut = (chance < 0.08) & (voice == 0) & (levels < levels.amax(dim=1, keepdim=True) - 3 - 5 * depth)
    return logs.masked_fill(shut[..., None], math.log(SILENCE))


def _from_any_past(network: nn.Module, logs: Tensor) -> Tensor:
    """Many mixtures start from the state that another one left, so that the network can recover from any past."""
    size, device, kept = len(logs), logs.device, len(network.past)
    past = network.past[torch.arange(size, device=device) % kept]
    fresh = torch.rand(size, 1, device=device)
    state = torch.where(fresh < 0.3, network.fresh, past)
    heard = torch.where(fresh < 0.7, network.fresh, past)  # so some start with only the LSTM's past
    means = heard[:, None, live.MEANS] + 1.5 * torch.randn(size, 1, 1, device=device)
    hidden, cell = (state[None, :, part].contiguous() for part in (live.HIDDEN, live.CELL))
    scores, *state = network.over_time(logs, means, heard[:, None, live.HEARD], hidden, cell)
    if network.training and size >= kept:
        network.past.copy_(torch.cat([part.detach().reshape(size, -1).float() for part in state], dim=1)[:kept])
    return scores


def _prepared(network: nn.Module, batch: Batch) -> Batch:
    """With its bundles taken apart and, for training, varied."""
    batch = {name: values.flatten(0, 1) for name, values in batch.items()}
    return _varied(batch) if network.training else batch


def _varied(batch: Batch) -> Batch:
    """A mixture is seen several times: change its pace, shift it in time and frequency, and blot out a few bands."""
    size, _, length = batch["targets"].shape
    device = batch["targets"].device
    frames = torch.arange(length, device=device)
    if length >= _SHORTEST_CROPPED:
        kept = length * 7 // 8 // STRIDE * STRIDE
        pace, start, change = torch.rand(3, device=device)
        pace = torch.where(change < 0.7, 1, 0.8 + pace * (length / kept - 0.8))
        start = (2 * start - 0.7).clamp(0, 1) * (length - kept * pace)
        frames = (start + pace * frames[:kept]).long().clamp(max=length - 1)
    bands = torch.arange(BANDS, device=device)
    shifts = torch.randint(-_BAND_SHIFT, _BAND_SHIFT + 1, (size, 1, 1, 1), device=device)
    centres, widths = torch.rand(2, size, 1, 1, 1, device=device)
    blotted = (bands - BANDS * centres).abs() <= 8 * widths - 2
    # A product with a matrix of ones and zeros moves bands several times as fast as indexing does.
    moves = bands[:, None] == (bands + shifts).clamp(0, BANDS - 1)
    jitter = 0.15 * torch.randn(2, len(frames), BANDS, device=device)
    varied = {name: values.index_select(2, frames) for name, values in batch.items()}
    varied["features"] = (varied["features"] @ (moves & ~blotted).float()).add_(jitter.bfloat16())
    if "live" in varied:
        varied["live"] = (varied["live"] @ moves.float()).float().add_(jitter[:1] / 2)
    return varied
