"""The live speakers network. It runs once per track, and sees the others only as a maximum, so any number will do."""

import torch
from torch import Tensor, nn
from torch.nn.functional import linear

from talkspurt.speakers.features import total_width
from talkspurt.speakers.live.evidence import LAG, PAIR_WIDTH, STATE, STATES, TRACK_WIDTH
from talkspurt.speakers.live.pairs import PAIR_FEATURES
from talkspurt.speakers.live.tracks import STEP, TRACK_FEATURES
from talkspurt.speakers.live.voices import DOUBTS

_PLAIN_TRACK, _PLAIN_PAIR = total_width(TRACK_FEATURES), total_width(PAIR_FEATURES)  # values without signatures
_PAIR_STATE, _POOLED = 64, 48
_DOUBT_SCALE = 6  # so that weights which start from zero, and late in training, soon count
_PASTS = 64  # states that are kept between batches
assert LAG == 2, "the states hold the outputs of two earlier steps"


class Contest(nn.Module):
    """Sets each track against each rival, and keeps the strongest of every kind of evidence."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.pair, self.track = nn.Linear(width, _PAIR_STATE), nn.Linear(STATE, 2 * _PAIR_STATE, bias=False)
        self.verdict = nn.Linear(_PAIR_STATE, _POOLED)

    def forward(self, states: Tensor, pairs: Tensor, rivals: Tensor) -> Tensor:
        """(rows, _POOLED), from states and pairs whose rows run over steps, scenes, tracks and, for pairs, rivals."""
        tracks, others, _ = rivals.shape
        own, theirs = self.track(states).chunk(2, dim=1)
        theirs = (rivals.flatten(0, 1) @ theirs.reshape(-1, tracks, _PAIR_STATE)).reshape(-1, _PAIR_STATE)
        both = (self.pair(pairs) + theirs).reshape(-1, others, _PAIR_STATE) + own[:, None]
        return self.verdict(both.relu()).amax(dim=1)


def _memory(inputs: int) -> nn.LSTM:
    memory = nn.LSTM(inputs, STATE)
    with torch.no_grad():  # the forget gates start out keeping from one step to a few seconds
        memory.bias_hh_l0[STATE : 2 * STATE] = torch.linspace(-1, 3, STATE)
        memory.bias_hh_l0[:STATE] = -torch.linspace(0, 2, STATE)
    return memory


class LiveSpeakersNetwork(nn.Module):
    """The first half guesses who speaks, and the signatures learn from that. The second half sees them, and decides.

    The first half never sees a signature, so a wrong guess cannot confirm itself.
    """

    def __init__(self) -> None:
        super().__init__()
        self.hear = nn.Sequential(nn.Linear(_PLAIN_TRACK, 128), nn.ReLU(), nn.Linear(128, STATE), nn.ReLU())
        self.first_contest, self.second_contest = Contest(_PLAIN_PAIR), Contest(PAIR_WIDTH)
        self.own = nn.Sequential(nn.Linear(TRACK_WIDTH, 32), nn.ReLU())
        self.first_memory, self.second_memory = _memory(STATE + _POOLED), _memory(STATE + _POOLED + 32)
        self.guess = nn.Linear(STATE, 1)
        self.decide = nn.Sequential(nn.Linear((LAG + 1) * STATE, 64), nn.ReLU(), nn.Linear(64, STEP + 1))
        self.doubt_heard = nn.Parameter(torch.zeros(STATE + _POOLED, DOUBTS))
        self.doubt_decided = nn.Parameter(torch.zeros(STATE + _POOLED + 32, DOUBTS))
        self.register_buffer("past", torch.zeros(STATES, _PASTS, STATE))  # for training only

    def forward(
        self, tracks: Tensor, pairs: Tensor, doubts: Tensor, rivals: Tensor, state: Tensor
    ) -> tuple[Tensor, ...]:
        """Log-odds, first guesses and the next state, from (steps, scenes, tracks, ...) evidence, or without scenes.

        `rivals` is (tracks, rivals, tracks), with a 1 for the track that each rival is. `state` is
        (STATES, scenes * tracks, STATE). The log-odds are (steps, scenes * tracks, STEP + 1): of the frames LAG steps
        before, then of the newest frame. A guess is the log-odds of that whole earlier step.
        """
        # On plain matrices, ONNX Runtime fuses each layer into one operation.
        steps, tracks, doubts = len(tracks), tracks.reshape(-1, TRACK_WIDTH), doubts.reshape(-1, DOUBTS)
        pairs, (*memories, earlier) = pairs.reshape(-1, PAIR_WIDTH), state.split(1)
        heard = self.hear(tracks[:, :_PLAIN_TRACK])
        inputs = torch.cat([heard, self.first_contest(heard, pairs[:, :_PLAIN_PAIR], rivals)], dim=1)
        inputs = inputs + linear(doubts, _DOUBT_SCALE * self.doubt_heard)
        first, first_state = self.first_memory(inputs.reshape(steps, -1, self.first_memory.input_size), memories[:2])
        first = first.reshape(-1, STATE)
        inputs = torch.cat([first, self.second_contest(first, pairs, rivals), self.own(tracks)], dim=1)
        inputs = inputs + linear(doubts, _DOUBT_SCALE * self.doubt_decided)
        second, second_state = self.second_memory(
            inputs.reshape(steps, -1, self.second_memory.input_size), memories[2:]
        )
        outputs = torch.cat([earlier.to(second.dtype), memories[2].to(second.dtype), second])
        log_odds = self.decide(torch.cat([outputs[:-2], outputs[1:-1], second], dim=2).reshape(-1, (LAG + 1) * STATE))
        state = torch.cat([*first_state, *second_state, outputs[-2:-1]])
        return log_odds.reshape(steps, -1, STEP + 1), self.guess(first).reshape(steps, -1), state
