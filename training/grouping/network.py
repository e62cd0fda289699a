"""The grouping network, which is the same for any number and order of signatures and tracks.

It keeps a state for each signature on each track and one for every two signatures, and lets each refine the
other: attention pools signatures that seem to share a talker, and the pooled states are compared afresh.
"""

import torch
from torch import Tensor, nn

from talkspurt.speakers.step3_grouping.features import PAIR_FEATURES, TRACK_FEATURES

WIDTH = 64  # per signature and track
PAIR_WIDTH = 16
HEADS = 4
COMPARISONS = 8
COMPARED = 6  # numbers per track in each comparison
LAYERS = 4


def perceptron(inputs: int, hidden: int, outputs: int) -> nn.Module:
    return nn.Sequential(nn.Linear(inputs, hidden), nn.ReLU(), nn.Linear(hidden, outputs))


def over_tracks(states: Tensor) -> Tensor:
    return torch.cat([states.mean(2), states.amax(2)], -1)


class Layer(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.norm, self.second_norm = nn.LayerNorm(WIDTH), nn.LayerNorm(WIDTH)
        self.attention, self.attractiveness = nn.Linear(PAIR_WIDTH, HEADS), nn.Linear(2 * WIDTH, HEADS)
        self.values = nn.Linear(WIDTH, WIDTH)
        self.from_tracks, self.from_rows = nn.Linear(2 * WIDTH, 2 * WIDTH), nn.Linear(2 * WIDTH, 2 * WIDTH)
        self.own, self.update = nn.Linear(2 * WIDTH, 2 * WIDTH), nn.Linear(2 * WIDTH, WIDTH)
        self.embedding = nn.Linear(WIDTH, COMPARISONS * (COMPARED + 1))
        self.ends = nn.Linear(2 * WIDTH + HEADS, PAIR_WIDTH)
        self.pair_update = perceptron(PAIR_WIDTH + COMPARISONS + HEADS, 2 * PAIR_WIDTH, PAIR_WIDTH)

    def forward(self, states: Tensor, pairs: Tensor, weights: Tensor) -> tuple[Tensor, Tensor]:
        normed, tracks = self.norm(states), states.shape[2]
        pooled = over_tracks(normed)
        bias = self.attractiveness(pooled) + torch.log(weights + 1e-20)[..., None]
        scores = self.attention(pairs).permute(0, 3, 1, 2) + bias.transpose(1, 2)[:, :, None]
        attention = scores.softmax(-1)
        values = self.values(normed).unflatten(-1, (HEADS, -1)).permute(0, 3, 1, 2, 4).flatten(3)
        attended = (attention @ values).unflatten(-1, (tracks, -1)).permute(0, 2, 3, 1, 4).flatten(3)

        share = (weights / weights.sum(1, keepdim=True))[..., None, None]
        overall = torch.cat([(normed * share).sum(1), (normed - 20 * (share == 0)).amax(1)], -1)
        hidden = self.own(torch.cat([normed, attended], -1))
        states = states + self.update(
            torch.relu(hidden + self.from_tracks(pooled)[:, :, None] + self.from_rows(overall)[:, None])
        )

        normed = self.second_norm(states)
        embedded = self.embedding(normed).unflatten(-1, (COMPARISONS, -1)).permute(0, 3, 1, 2, 4).float()
        vectors = (embedded[..., 1:] * embedded[..., :1].softmax(3)).flatten(3)  # each picks its tracks
        vectors, company = _unit(vectors), _unit(attention)
        compared = 3 * torch.cat([vectors @ vectors.mT, company @ company.mT], 1).permute(0, 2, 3, 1)
        crowd = torch.log((attention * attention).sum(-1) + 1e-4).transpose(1, 2) / 3  # how few it attends to
        ends = self.ends(torch.cat([over_tracks(normed), crowd], -1))
        mixed = pairs + ends[:, :, None] + ends[:, None]
        return states, pairs + self.pair_update(torch.cat([mixed, compared], -1))


def _unit(vectors: Tensor) -> Tensor:
    return vectors * torch.rsqrt((vectors * vectors).sum(-1, keepdim=True) + 1e-8)


class GroupingNetwork(nn.Module):
    """The inputs are those of `grouping_inputs`, batched; rows of weight zero are padding.

    Gives log-odds that two rows share a talker, log-odds that a row is fit to learn one talker's signature
    from, and a score for each track being a row's nearest.
    """

    def __init__(self) -> None:
        super().__init__()
        self.tracks = perceptron(TRACK_FEATURES, 2 * WIDTH, WIDTH)
        self.pairs = perceptron(PAIR_FEATURES, 2 * PAIR_WIDTH, PAIR_WIDTH)
        self.layers = nn.ModuleList(Layer() for _ in range(LAYERS))
        self.norm = nn.LayerNorm(WIDTH)
        self.same, self.fit = nn.Linear(PAIR_WIDTH, 1), perceptron(2 * WIDTH, WIDTH, 1)
        self.nearest = nn.Linear(WIDTH, 1)

    def forward(self, tracks: Tensor, pairs: Tensor, weights: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        states, pairs = self.tracks(tracks).float(), self.pairs(pairs)
        for layer in self.layers:
            states, pairs = layer(states, pairs, weights)
        states = self.norm(states)
        return self.same(pairs)[..., 0], self.fit(over_tracks(states))[..., 0], self.nearest(states)[..., 0]
