"""Muon (Jordan et al., 2024): momentum whose matrices are made orthogonal, and Adam for the other parameters.

On a CPU, steps are scarce, and this gets further than Adam in as many.
"""

from collections import defaultdict

import torch
from torch import Tensor, nn

_MOMENTUM = 0.95
_QUINTIC = (3.4445, -4.7750, 2.0315)  # five rounds of this polynomial take every singular value close to 1
_FEWEST_ROWS = 16  # output layers have fewer, and are left to Adam


class Muon(torch.optim.AdamW):
    """Updates are scaled to the usual size of Adam's, so that one learning rate serves both."""

    def __init__(self, network: nn.Module, weight_decay: float) -> None:
        matrices = [each for each in network.parameters() if each.ndim > 1 and len(each) >= _FEWEST_ROWS]
        others = [each for each in network.parameters() if not any(each is matrix for matrix in matrices)]
        groups = [{"params": others, "weight_decay": 0}, {"params": matrices, "weight_decay": weight_decay}]
        super().__init__(groups, betas=(0.9, 0.98), fused=True)

    @torch.no_grad()
    def step(self) -> None:
        group, alike = self.param_groups[1], defaultdict(list)
        rate = group["lr"]
        for weights in group["params"]:
            if weights.grad is not None:
                alike[weights.shape].append(weights)
        for members in alike.values():
            gradients = torch.stack([weights.grad.flatten(1) for weights in members])
            if not self.state[members[0]]:  # Adam loads only states that have a step
                self.state[members[0]].update(momentum=torch.zeros_like(gradients), step=torch.zeros(()))
            momentum = self.state[members[0]]["momentum"]
            updates = orthogonal(gradients.lerp(momentum.lerp_(gradients, 1 - _MOMENTUM), _MOMENTUM))
            size = 0.2 * max(updates.shape[1:]) ** 0.5
            for weights, update in zip(members, updates, strict=True):
                weights.mul_(1 - rate * group["weight_decay"]).sub_(update.reshape(weights.shape), alpha=size * rate)
                weights.grad = None  # so that Adam passes it over
        super().step()


def orthogonal(matrices: Tensor) -> Tensor:
    """Each of a stack of matrices, with its singular values moved close to 1 by Newton-Schulz iteration."""
    if matrices.shape[1] > matrices.shape[2]:
        return orthogonal(matrices.mT).mT
    first, third, fifth = _QUINTIC
    matrices = (matrices / (matrices.norm(dim=(1, 2), keepdim=True) + 1e-12)).bfloat16().contiguous()
    for _ in range(5):
        gram = matrices @ matrices.mT
        matrices = torch.baddbmm(
            matrices, torch.baddbmm(gram, gram, gram, beta=third, alpha=fifth), matrices, beta=first
        )
    return matrices.float()
