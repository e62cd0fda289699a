"""Batches of mixtures, made ready for the networks."""

import torch
from torch import nn

from talkspurt.audio.spectra import BANDS
from talkspurt.speech.network.features import STRIDE
from training.gradients import Batch

_BAND_SHIFT = 2
_SHORTEST_CROPPED = 256  # frames


def prepared(network: nn.Module, batch: Batch) -> Batch:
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
    if "features" in varied:
        varied["features"] = (varied["features"] @ (moves & ~blotted).float()).add_(jitter.bfloat16())
    if "live" in varied:
        varied["live"] = (varied["live"] @ moves.float()).float().add_(jitter[:1] / 2)
    return varied
