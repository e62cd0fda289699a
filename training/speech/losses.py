"""The losses of the one-channel networks, and how often each example is drawn."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from training.gradients import Batch
from training.speech.errors import cross_entropy, level_loss
from training.speech.live_loss import blended, live_loss, live_probabilities
from training.speech.targets import FOREGROUND, LEVEL, LIVE, SPEECH, VOICE
from training.speech.variation import prepared

_SHARES = {SPEECH: 1, VOICE: 0.5, FOREGROUND: 0.2}  # of the loss
_CHANCES = (0.06, 0.45)  # the least and the most; the worst examples are often wrongly labelled
_USUAL_CHANCE = 0.2


def speech_loss(network: nn.Module, batch: Batch) -> Tensor:
    batch = prepared(network, batch)
    return _decisions_loss(network["speech"](batch["features"]), batch)


def joint_loss(network: nn.Module, batch: Batch) -> Tensor:
    """For both networks, and also for their estimates of the voice's level."""
    batch = prepared(network, batch)
    *log_odds, levels = network["speech"](batch["features"])
    own = _decisions_loss(log_odds, batch) + level_loss(levels, batch["targets"][:, LEVEL], batch["costs"][:, LEVEL])
    return own + live_loss(network["live"], batch | {"targets": blended(batch["targets"], log_odds)})


def pupil_loss(network: nn.Module, batch: Batch) -> Tensor:
    """For the live network alone, on examples that have been through `teach`."""
    return live_loss(network["live"], prepared(network, batch))


def teach(network: nn.Module, batch: Batch) -> Batch:
    """The examples with the speech network's say in their targets, and without its features."""
    targets = blended(batch["targets"].flatten(0, 1), network["speech"](batch["features"].flatten(0, 1)))
    return {"live": batch["live"], "targets": targets.view_as(batch["targets"]), "costs": batch["costs"]}


def _decisions_loss(log_odds: Sequence[Tensor], batch: Batch) -> Tensor:
    targets, costs = batch["targets"], batch["costs"]
    return sum(share * cross_entropy(log_odds[row], targets[:, row], costs[:, row]) for row, share in _SHARES.items())


def difficulty(network: nn.Module, batch: Batch) -> Tensor:
    """How often to draw each example. Most noise is soon easy, and the rare noise that fools the network is not."""
    if "features" in batch:
        row, speech = SPEECH, network["speech"](batch["features"].flatten(0, 1))[SPEECH].float().sigmoid()
    else:
        row, speech = LIVE, live_probabilities(network["live"], batch["live"].flatten(0, 1))
    targets, costs = (batch[name].flatten(0, 1)[:, row] for name in ("targets", "costs"))
    errors = (costs * (speech - targets) ** 2).reshape(len(batch["targets"]), -1).mean(dim=1)
    return errors.sqrt().clamp(*_CHANCES)


def false_alarms(network: nn.Module, batch: Batch) -> Tensor:
    """As `difficulty`, for noise alone. Talk that is hard has mostly drowned, and more of it teaches only to guess."""
    spoken = batch["targets"][:, :, VOICE].flatten(1).amax(dim=1) > 0
    chances = torch.full_like(spoken, _USUAL_CHANCE, dtype=torch.float32)
    if not spoken.all():
        chances[~spoken] = difficulty(network, {name: values[~spoken] for name, values in batch.items()})
    return chances
