"""How the shipped network for a talker's own sounds is trained."""

import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits

from talkspurt.audio.spectra import BANDS
from talkspurt.speakers.own_sounds.evidence import PLANES
from training.gradients import Batch
from training.loop import Recipe
from training.muon import Muon
from training.own_sounds.examples import UNITS, examples
from training.own_sounds.network import OwnSoundsNetwork


def loss(network: nn.Module, batch: Batch) -> Tensor:
    evidence = batch["evidence"] / UNITS
    log_odds = network(_varied(evidence) if network.training else evidence).float()
    return binary_cross_entropy_with_logits(log_odds, batch["sounds"], batch["weights"])


def _varied(evidence: Tensor) -> Tensor:
    """An example is seen several times, but never twice the same: its bands are stretched, and its levels shifted."""
    stretch, shift = torch.rand(2, 1, device=evidence.device) * 2 - 1
    bands = torch.arange(BANDS, device=evidence.device) * (1 + 0.15 * stretch) + 1.5 * shift
    evidence = evidence.index_select(3, bands.round().long().clamp(0, BANDS - 1))
    evidence += 0.1 * (torch.randn_like(evidence[:, :1]) + torch.randn_like(evidence[:, :1, :, :1]))
    return evidence


STAGES = [
    Recipe(
        OwnSoundsNetwork,
        examples,
        loss,
        inputs={"own_sounds": {"evidence": ("tracks", "steps", len(PLANES), BANDS)}},
        rounds=28,
        jobs=100,
        steps=300,
        remembered=14,
        batch=16,
        learning_rate=3e-3,
        weight_decay=0.3,
        optimiser=Muon,
    )
]
