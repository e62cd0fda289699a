"""The loss of a batch and its gradients."""

from collections.abc import Callable

import torch
from torch import Tensor, nn

Batch = dict[str, Tensor]
Loss = Callable[[nn.Module, Batch], Tensor]


def evaluate(loss: Loss, network: nn.Module, batch: Batch) -> Tensor:
    """The loss, in mixed precision."""
    with torch.autocast(next(network.parameters()).device.type, torch.bfloat16, cache_enabled=False):
        return loss(network, batch)


class Gradients:
    """Sets each parameter's gradient and returns the loss.

    These networks are so small that a GPU mostly waits for Python, so there each shape of batch is recorded
    once as a CUDA graph and replayed. A loss must therefore draw its random numbers on the batch's device.
    """

    def __init__(self, loss: Loss, network: nn.Module) -> None:
        self._loss, self._network, self._parameters = loss, network, list(network.parameters())
        self._graphs: dict[tuple, tuple] = {}
        self._pool = torch.cuda.graph_pool_handle() if self._parameters[0].is_cuda else None

    def __call__(self, batch: Batch) -> Tensor:
        loss, gradients = self._compute(batch) if self._pool is None else self._replay(batch)
        for parameter, gradient in zip(self._parameters, gradients, strict=True):
            parameter.grad = gradient
        return loss.clone()

    def _compute(self, batch: Batch) -> tuple[Tensor, list[Tensor | None]]:
        loss = evaluate(self._loss, self._network, batch)
        gradients = torch.autograd.grad(loss, self._parameters, allow_unused=True)
        # The fused optimiser needs each gradient laid out like its parameter.
        pairs = zip(self._parameters, gradients, strict=True)
        return loss.detach(), [None if grad is None else torch.empty_like(each).copy_(grad) for each, grad in pairs]

    def _replay(self, batch: Batch) -> tuple[Tensor, list[Tensor | None]]:
        key = (*(values.shape for values in batch.values()), *(part.training for part in self._network.modules()))
        if key not in self._graphs:
            self._compute(batch)  # libraries set themselves up on first use, which cannot be recorded
            graph, inputs = torch.cuda.CUDAGraph(), {name: values.clone() for name, values in batch.items()}
            with torch.cuda.graph(graph, self._pool):
                self._graphs[key] = graph, inputs, self._compute(inputs)
        graph, inputs, outputs = self._graphs[key]
        for name, values in batch.items():
            inputs[name].copy_(values)
        graph.replay()
        return outputs
