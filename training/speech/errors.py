"""The two measures of error that the one-channel networks learn from."""

from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits, smooth_l1_loss

_LEVEL_SHARE = 0.04  # against the decisions


def cross_entropy(log_odds: Tensor, targets: Tensor, weights: Tensor) -> Tensor:
    return binary_cross_entropy_with_logits(log_odds.float(), targets, weights)


def level_loss(levels: Tensor, targets: Tensor, weights: Tensor) -> Tensor:
    return _LEVEL_SHARE * (smooth_l1_loss(levels.float(), targets, reduction="none", beta=0.5) * weights).mean()
