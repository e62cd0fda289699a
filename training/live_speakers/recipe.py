"""How the shipped live speakers network is trained."""

from dataclasses import replace
from functools import partial

import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits as cross_entropy

from talkspurt.speakers.live.evidence import LAG, PAIR_WIDTH, STATE, STATES, TRACK_WIDTH
from talkspurt.speakers.live.tracks import FINE, STEP
from talkspurt.speakers.live.voices import DOUBTS
from training.gradients import Batch
from training.live_speakers.examples import UNIT, examples
from training.live_speakers.network import LiveSpeakersNetwork
from training.loop import Recipe
from training.muon import Muon

_GUESS_SHARE, _NEWEST_SHARE = 0.4, 0.1  # of the loss, beside the decisions'


def loss(network: nn.Module, batch: Batch, *, varied: bool = False) -> Tensor:
    """Most examples start from the state that another one left, so that the network can recover from any past."""
    tracks, pairs = (batch[name].transpose(0, 1).to(torch.bfloat16).contiguous() / UNIT for name in ("tracks", "pairs"))
    doubts = batch["doubts"].transpose(0, 1)
    if varied and network.training:
        tracks, pairs = _varied(tracks, pairs)
    speech = batch["speech"].transpose(0, 1).flatten(1, 2)
    count, rows, device = tracks.shape[2], speech.shape[1], speech.device
    order = torch.arange(count, device=device)
    rivals = torch.eye(count, device=device)[(order[:, None] + order[1:]) % count]
    fresh = (torch.rand(len(batch["speech"]), 1, device=device) < 0.3).repeat_interleave(count, dim=0)
    state = network.past[:, torch.arange(rows, device=device) % network.past.shape[1]].masked_fill(fresh, 0)
    log_odds, guesses, state = network(tracks, pairs, doubts, rivals, state)
    if network.training:
        network.past[:, :rows] = state.detach()[:, : network.past.shape[1]]
    log_odds, guesses, judged = log_odds[LAG:].float(), guesses[LAG:].float(), speech[LAG:-LAG]
    return (
        cross_entropy(log_odds[..., :STEP], judged)
        + _GUESS_SHARE * cross_entropy(guesses, judged.mean(dim=2))
        + _NEWEST_SHARE * cross_entropy(log_odds[..., STEP], speech[2 * LAG :, :, -1])
    )


def _varied(tracks: Tensor, pairs: Tensor) -> tuple[Tensor, Tensor]:
    """An example is seen several times: shift and colour its spectrum, and offset every value, so it is not known."""
    bands = torch.arange(FINE, device=tracks.device)
    spectrum = tracks[..., : STEP * FINE].unflatten(3, (STEP, FINE))
    shifted = spectrum[..., (bands + torch.randint(-1, 2, (1,), device=tracks.device)).clamp(0, FINE - 1)]
    ripples = torch.cos(torch.pi * bands[1:5, None] * bands / FINE)
    spectrum.copy_(shifted + 0.15 * torch.randn(*tracks.shape[1:3], 1, len(ripples), device=tracks.device) @ ripples)
    return tracks + 0.06 * torch.randn_like(tracks[:1]), pairs + 0.12 * torch.randn_like(pairs[:1])


_START = Recipe(
    LiveSpeakersNetwork,
    examples,
    loss,
    inputs={
        "live_speakers": {
            "tracks": (1, "tracks", TRACK_WIDTH),
            "pairs": (1, "tracks", "rivals", PAIR_WIDTH),
            "doubts": (1, "tracks", DOUBTS),
            "rivals": ("tracks", "rivals", "tracks"),
            "state": (STATES, "tracks", STATE),
        }
    },
    rounds=7,
    jobs=100,
    steps=400,
    remembered=12,
    batch=12,
    learning_rate=2.5e-3,
    weight_decay=0.1,
    optimiser=Muon,
    schedule=((0, 0), (0.08, 1), (1, 1)),
)
# By now the network would learn scenes by heart, so each is varied.
_VARIED = replace(
    _START,
    loss=partial(loss, varied=True),
    rounds=13,
    steps=300,
    batch=16,
    learning_rate=2e-3,
    schedule=((0, 0), (0.08, 1), (0.25, 1), (1, 0)),
)
# So far any sound from a talker's place has passed for speech. The speech network's doubts come only now, so that
# this one leans on them for what a sound is, and not for its edges or its owner.
_NOISES = replace(_VARIED, examples=partial(examples, noises=True), rounds=9, jobs=100, steps=260, learning_rate=1.3e-3)
STAGES = [_START, _VARIED, _NOISES]
