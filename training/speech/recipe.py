"""How the shipped one-channel networks are trained."""

from dataclasses import replace

import torch
from torch import Tensor, nn
from torch.nn.functional import avg_pool1d, binary_cross_entropy_with_logits, max_pool1d, pad

from talkspurt.audio.spectra import BANDS
from talkspurt.speech.live.features import LAG, STATE, STEP
from talkspurt.speech.network.features import STRIDE
from training.gradients import Batch
from training.loop import Recipe
from training.speech.examples import examples
from training.speech.network import networks

# The cost of a false alarm away from any voice. At equal costs, a network guesses at voices under any loud music.
_SPEECH_COST, _VOICE_COST, _LIVE_COST = 3.5, 2.5, 1.5
_LONE_WORD_COST = 10.0  # of missing one; otherwise its few frames would count for nothing
_DISTANT = 0.12  # the target for a distant voice: under the threshold, yet above noise, which it outranks
_NEAR_SPEECH, _AROUND_WORD = 25, 70  # frames
_BAND_SHIFT = 2
_CHAINED = 4  # mixtures that the live network hears in a row, so that it learns to recover from any past


def loss(network: nn.Module, batch: Batch) -> Tensor:
    if network.training:
        batch = _varied(batch)
    speech, voice = network["speech"](batch["features"])
    targets = batch["speech"].lerp(batch["voice"], _DISTANT)
    taught = (targets + speech.detach().float().sigmoid()) / 2
    return (
        _cross_entropy(speech, targets, _costs(batch, _SPEECH_COST))
        + 0.5 * _cross_entropy(voice, batch["voice"], _costs(batch, _VOICE_COST) * batch["known"])
        + _live_loss(network["live"], batch["live"], taught, _costs(batch, _LIVE_COST))
    )


def _cross_entropy(log_odds: Tensor, targets: Tensor, weights: Tensor) -> Tensor:
    return binary_cross_entropy_with_logits(log_odds.float(), targets, weights)


def _costs(batch: Batch, false_alarm: float) -> Tensor:
    speech = batch["speech"]
    near = max_pool1d(batch["voice"][:, None], 2 * _NEAR_SPEECH + 1, 1, _NEAR_SPEECH)[:, 0] > 0
    share = avg_pool1d(speech[:, None], 2 * _AROUND_WORD + 1, 1, _AROUND_WORD, count_include_pad=False)[:, 0]
    missed = (0.4 / share.clamp(min=0.01)).pow(1.5).clamp(1, _LONE_WORD_COST)
    return torch.where(near, 1 + speech * (missed - 1), false_alarm)


def _live_loss(network: nn.Module, features: Tensor, targets: Tensor, costs: Tensor) -> Tensor:
    chains = len(features) // _CHAINED if len(features) % _CHAINED == 0 else len(features)
    features = features.unflatten(0, (chains, -1)).transpose(1, 2).flatten(2, 3)
    targets, costs = targets.reshape(chains, -1), costs.reshape(chains, -1)
    state = features.new_zeros(1, chains, STATE)
    log_odds = network(pad(features, (0, 0, STEP, 0)), state, state)[0].unflatten(0, (-1, chains)).transpose(0, 1)
    decided = _cross_entropy(log_odds[..., :STEP].flatten(1)[:, LAG:], targets[:, :-LAG], costs[:, :-LAG])
    last = slice(STEP - 1, None, STEP)
    return decided + 0.25 * _cross_entropy(log_odds[..., STEP], targets[:, last], costs[:, last])


def _varied(batch: Batch) -> Batch:
    """A mixture is seen several times: change its pace, shift it in time and frequency, and blot out a few bands."""
    size, length = batch["speech"].shape
    device, kept = batch["speech"].device, length * 7 // 8 // STRIDE * STRIDE
    pace, start, change = torch.rand(3, device=device)
    pace = torch.where(change < 0.7, 1, 0.8 + pace * (length / kept - 0.8))
    start = (2 * start - 1).clamp(min=0) * (length - kept * pace)
    frames = (start + pace * torch.arange(kept, device=device)).long().clamp(max=length - 1)
    bands = torch.arange(BANDS, device=device)
    shifted = (bands + torch.randint(-_BAND_SHIFT, _BAND_SHIFT + 1, (1,), device=device)).clamp(0, BANDS - 1)
    centres, widths = torch.rand(2, size, 1, 1, 1, device=device)
    blotted = (bands - BANDS * centres).abs() <= 8 * widths - 2
    # A product with a matrix of ones and zeros moves bands several times as fast as indexing does.
    moves = (bands[:, None] == shifted) & ~blotted
    jitter = 0.2 * torch.randn(2, kept, BANDS, device=device)
    return {
        name: (values.index_select(2, frames) @ moves.float()).add_(jitter) if values.ndim > 2 else values[:, frames]
        for name, values in batch.items()
    }


_FIRST = Recipe(
    networks,
    examples,
    loss,
    inputs={
        "speech": {"features": (1, 2, "frames", BANDS)},
        "live": {"features": (1, 2, 2 * STEP, BANDS), "hidden": (1, 1, STATE), "cell": (1, 1, STATE)},
    },
    rounds=30,
    jobs=260,
    steps=620,
    remembered=4,
    batch=64,
    learning_rate=3e-3,
    weight_decay=0.1,
)
STAGES = [_FIRST, replace(_FIRST, rounds=62, jobs=100, steps=700, remembered=10, batch=32, learning_rate=1.3e-3)]
