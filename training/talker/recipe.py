"""How the shipped talker network is trained."""

from dataclasses import replace
from functools import partial

import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits

from talkspurt.speakers.step1_survey.tracks import COARSE
from talkspurt.speakers.step5_decision.evidence import PLANES, STRIDE
from training.gradients import Batch
from training.loop import Recipe
from training.talker.examples import FRAMES, STEPS, examples
from training.talker.network import TalkerNetwork


def loss(network: nn.Module, batch: Batch) -> Tensor:
    device = batch["speech"].device
    frames = torch.arange(FRAMES - STRIDE, device=device) + torch.randint(STRIDE + 1, (1,), device=device)
    evidence = batch["evidence"][:, :, frames] / STEPS
    if network.training:  # an example is seen several times, but never twice the same
        evidence = evidence + 0.1 * torch.randn_like(evidence[:, :1]) + 0.05 * torch.randn_like(evidence[:, :, :1])
    log_odds = network(evidence, batch["others"]).float()
    return binary_cross_entropy_with_logits(log_odds, batch["speech"][..., frames], batch["weights"][..., None])


_BROAD = Recipe(
    TalkerNetwork,
    examples,
    loss,
    inputs={"talker": {"evidence": (1, "talkers", "frames", PLANES, COARSE), "others": (1, "talkers", "talkers")}},
    rounds=15,
    jobs=320,
    steps=1500,
    remembered=10,
    batch=8,
    learning_rate=2.5e-3,
    weight_decay=0.1,
)
# Most of the first stage's error lies in the worst rooms, which leaves the edges of words vague in good ones.
_POLISH = replace(
    _BROAD,
    examples=partial(examples, ordinary=0.6),
    rounds=24,
    jobs=190,
    steps=640,
    remembered=6,
    batch=4,
    learning_rate=8e-4,
    batch_statistics=0,
)
STAGES = [_BROAD, _POLISH]
