"""The talker network. It runs once per talker, and the runs confer, so that overlap needs proof."""

import torch
from torch import Tensor, nn

from talkspurt.speakers.step1_survey.tracks import COARSE
from talkspurt.speakers.step5_decision.evidence import PLANES
from training.layers import FrameLogits, Residual, convolution, slow_branch

WIDTH = 96


class Conference(nn.Module):
    """Each talker's state is updated from its own and the sum of the other talkers'."""

    def __init__(self) -> None:
        super().__init__()
        self.message = convolution(WIDTH, 32, (1, 1))
        self.update = convolution(WIDTH + 64, WIDTH, (1, 1))

    def forward(self, states: Tensor, others: Tensor) -> Tensor:
        messages = self.message(states)
        grouped = (messages * messages).reshape(*others.shape[:2], -1)  # squares let the surest talker lead
        heard = torch.sqrt(others @ grouped + 0.01).reshape(messages.shape).to(messages.dtype)
        return states + self.update(torch.cat([states, messages, heard], 1))


class TalkerNetwork(nn.Module):
    """(scenes, talkers, frames, PLANES, COARSE) evidence to (scenes, talkers, frames) log-odds of speech.

    `others` (scenes, talkers, talkers) is 1 where two different rows belong to the same recording.
    """

    def __init__(self) -> None:
        super().__init__()
        self.banded = nn.Sequential(
            convolution(PLANES - 1, 32, (2, 2), stride=(2, 2)),
            convolution(32, 32, (4, 3), stride=(2, 1), padding=(1, 1)),
            convolution(32, WIDTH, (COARSE // 4, 1)),
        )
        self.flat = convolution(COARSE, WIDTH, (1, 2), stride=(1, 2))
        self.stages = nn.ModuleList(
            [
                nn.Sequential(Residual.in_time(WIDTH, 1), Residual.in_time(WIDTH, 2)),
                nn.Sequential(Residual.in_time(WIDTH, 4), slow_branch(WIDTH, dilations=(1, 2, 4, 1))),
            ]
        )
        self.conferences = nn.ModuleList(Conference() for _ in self.stages)
        self.decide = nn.Sequential(Residual.in_time(WIDTH, 2), Residual.in_time(WIDTH, 1), FrameLogits(WIDTH))

    def forward(self, evidence: Tensor, others: Tensor) -> Tensor:
        planes = evidence.flatten(0, 1).permute(0, 2, 3, 1)
        states = self.banded(planes[:, :-1]) + self.flat(planes[:, -1, :, None])
        for stage, conference in zip(self.stages, self.conferences, strict=True):
            states = conference(stage(states), others)
        return self.decide(states).unflatten(0, others.shape[:2])
