"""The losses of the one-channel networks, and how often each example is drawn."""

import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits, pad

from talkspurt.audio.spectra import BANDS
from talkspurt.speech.live.features import LAG, STEP
from talkspurt.speech.network.features import STRIDE
from training.gradients import Batch
from training.speech.targets import FOREGROUND, LIVE, SPEECH, VOICE

_SHARES = {SPEECH: 1, VOICE: 0.5, FOREGROUND: 0.2}  # of the loss
_NEWEST_SHARE = 0.25  # for the live network's guess at its newest frame
_CHANCES = (0.06, 0.45)  # the least and the most; the worst examples are often wrongly labelled
_USUAL_CHANCE = 0.2
_BAND_SHIFT = 2
_SHORTEST_CROPPED = 256  # frames


def speech_loss(network: nn.Module, batch: Batch) -> Tensor:
    batch = _prepared(network, batch)
    log_odds, targets, costs = network["speech"](batch["features"]), batch["targets"], batch["costs"]
    return sum(share * _cross_entropy(log_odds[row], targets[:, row], costs[:, row]) for row, share in _SHARES.items())


def live_loss(network: nn.Module, batch: Batch) -> Tensor:
    """Half of the target is what the speech network says."""
    batch = _prepared(network, batch)
    with torch.no_grad():
        teacher = network["speech"](batch["features"])[SPEECH].float().sigmoid()
    targets, costs = (batch["targets"][:, LIVE] + teacher) / 2, batch["costs"][:, LIVE]
    log_odds = _from_any_past(network["live"], batch["live"])
    decided = _cross_entropy(log_odds[..., :STEP].flatten(1)[:, LAG:], targets[:, :-LAG], costs[:, :-LAG])
    last = slice(STEP - 1, None, STEP)
    return decided + _NEWEST_SHARE * _cross_entropy(log_odds[..., STEP], targets[:, last], costs[:, last])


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


def _from_any_past(network: nn.Module, features: Tensor) -> Tensor:
    """Most mixtures start from the state that another one left, so that the network can recover from any past."""
    size = len(features)
    past = network.past[:, :, torch.arange(size, device=features.device) % network.past.shape[2]]
    fresh = torch.rand(size, 1, device=features.device) < 0.2
    log_odds, *state = network(pad(features, (0, 0, STEP, 0)), *past.masked_fill(fresh, 0))
    if network.training and size >= network.past.shape[2]:
        network.past.copy_(torch.stack(state).detach()[:, :, : network.past.shape[2]])
    return log_odds.reshape(-1, size, STEP + 1).transpose(0, 1)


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
    moves = ((bands[:, None] == (bands + shifts).clamp(0, BANDS - 1)) & ~blotted).float()
    jitter = 0.15 * torch.randn(2, len(frames), BANDS, device=device)
    picked = {name: values.index_select(2, frames) for name, values in batch.items()}
    return {name: (values @ moves).add_(jitter) if values.ndim > 3 else values for name, values in picked.items()}
