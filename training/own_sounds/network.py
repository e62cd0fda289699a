"""The network for a talker's own sounds. It runs once per track."""

import torch
from torch import Tensor, nn
from torch.nn.functional import dropout

from talkspurt.audio.spectra import BANDS
from talkspurt.speakers.own_sounds.evidence import PLANES
from training.layers import Residual, plain_convolution

WIDTH = 48


class OwnSoundsNetwork(nn.Module):
    """(tracks, steps, planes, BANDS) evidence to (tracks, steps) log-odds of a sound from the talker's place."""

    def __init__(self) -> None:
        super().__init__()
        self.cells = plain_convolution(len(PLANES), 32, (4, 1), stride=(4, 1))
        self.patches = plain_convolution(32, 32, (2, 3), stride=(2, 1), padding=(0, 1))
        self.spectrum = plain_convolution(32, WIDTH, (BANDS // 8, 1))
        self.in_time = nn.Sequential(
            *(Residual.in_time(WIDTH, dilation, plain_convolution) for dilation in (1, 2, 4, 8, 16, 1))
        )
        self.decide = nn.Conv2d(WIDTH, 1, 1)

    def forward(self, evidence: Tensor) -> Tensor:
        planes = evidence.permute(0, 2, 3, 1)
        patches = self.patches(self.cells(planes))
        if self.training:  # dropout that lasts a whole example, without which the network learns scenes by heart
            patches = patches * dropout(torch.ones_like(patches[..., :1]), 0.15)
        return self.decide(self.in_time(self.spectrum(patches)))[:, 0, 0]
