"""How the shipped grouping network is trained."""

import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits as cross_entropy

from talkspurt.speakers.step3_grouping.features import PAIR_FEATURES, TRACK_FEATURES
from training.gradients import Batch
from training.grouping.examples import examples
from training.grouping.network import GroupingNetwork
from training.loop import Recipe


def loss(network: nn.Module, batch: Batch) -> Tensor:
    tracks, weights, importance = batch["tracks"], batch["weights"], batch["importance"]
    if network.training:  # an example is seen several times, but never twice the same
        kept = torch.rand_like(weights) > 0.5 * torch.rand_like(weights[:, :1]) ** 2
        kept[:, 0].fill_(True)
        weights, importance = weights * kept, importance * kept
        tracks = tracks + 0.1 * torch.randn_like(tracks) + 0.1 * torch.randn_like(tracks[:, :1])
    same, fit, nearest = (output.float() for output in network(tracks, batch["pairs"], weights))
    owned = importance * batch["fit"]
    # A piece with two talkers is alike to the pieces of both, and is not compared with others of its kind.
    unowned = importance - owned
    pair_weights = importance[:, :, None] * importance[:, None] - unowned[:, :, None] * unowned[:, None]
    shared = (batch["talkers"] @ batch["talkers"].mT).float().clamp(0, 1)
    return (
        _mean(cross_entropy(same, shared, reduction="none"), pair_weights)
        + 0.3 * _mean(cross_entropy(fit, batch["fit"], reduction="none"), importance)
        + 0.1 * _mean(-(nearest.log_softmax(-1) * batch["nearest"]).sum(-1), owned)
    )


def _mean(losses: Tensor, weights: Tensor) -> Tensor:
    """Every example counts equally."""
    return ((losses * weights).flatten(1).sum(1) / (weights.flatten(1).sum(1) + 1e-2)).mean()


STAGES = [
    Recipe(
        GroupingNetwork,
        examples,
        loss,
        inputs={
            "grouping": {
                "tracks": (1, "rows", "tracks", TRACK_FEATURES),
                "pairs": (1, "rows", "rows", PAIR_FEATURES),
                "weights": (1, "rows"),
            }
        },
        rounds=18,
        jobs=350,
        steps=1400,
        remembered=12,
        batch=16,
        learning_rate=2e-3,
    )
]
