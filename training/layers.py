"""Layers that the frame networks share.

Tensors are (batch, channels, bands, steps) throughout, even where one band is left: ONNX Runtime has its
fastest kernels for two-dimensional convolutions with a long last axis and channels in sixteens.
A step is two frames.
"""

from collections.abc import Callable
from typing import Any

from torch import Tensor, nn
from torch.nn.functional import conv2d

Layer = Callable[..., nn.Module]


class _Normalised(nn.Sequential):
    """Convolution, batch norm and ReLU. Fixed statistics are folded into the weights, which saves a fifth."""

    def forward(self, values: Tensor) -> Tensor:
        filters, norm, _ = self
        if norm.training or not self.training:
            return super().forward(values)
        scale = norm.weight * (norm.running_var + norm.eps).rsqrt()
        weight, bias = filters.weight * scale[:, None, None, None], norm.bias - norm.running_mean * scale
        return conv2d(values, weight, bias, filters.stride, filters.padding, filters.dilation).relu_()


def convolution(inputs: int, outputs: int, size: tuple[int, int], **options: Any) -> nn.Module:
    """A convolution and ReLU, with a batch norm that the export folds away."""
    return _Normalised(nn.Conv2d(inputs, outputs, size, bias=False, **options), nn.BatchNorm2d(outputs), nn.ReLU())


def plain_convolution(inputs: int, outputs: int, size: tuple[int, int], **options: Any) -> nn.Module:
    """A convolution and ReLU. Muon needs no batch norm, and a step is a fifth quicker without."""
    filters = nn.Conv2d(inputs, outputs, size, **options)
    nn.init.zeros_(filters.bias)
    return nn.Sequential(filters, nn.ReLU(inplace=True))


class Residual(nn.Sequential):
    """Adds the output of its layers to their input."""

    @classmethod
    def in_time(cls, width: int, dilation: int, layer: Layer = convolution) -> "Residual":
        return cls(layer(width, width, (1, 3), dilation=(1, dilation), padding=(0, dilation)))

    def forward(self, values: Tensor) -> Tensor:
        return values + super().forward(values)


def slow_branch(width: int, dilations: tuple[int, ...], layer: Layer = convolution) -> nn.Module:
    """Seconds of context, at a quarter of the cost: residual layers on every fourth step."""
    return Residual(
        nn.AvgPool2d((1, 4)),
        *(Residual.in_time(width, dilation, layer) for dilation in dilations),
        layer(width, width, (1, 1)),
        nn.Upsample(scale_factor=(1, 4)),
    )


class FrameLogits(nn.Conv2d):
    """Two outputs a step, as (batch, frames)."""

    def __init__(self, width: int) -> None:
        super().__init__(width, 2, 1)

    def forward(self, values: Tensor) -> Tensor:
        return super().forward(values)[:, :, 0].transpose(1, 2).flatten(1)
