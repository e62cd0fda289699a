"""How the shipped echo network is trained."""

from dataclasses import replace
from functools import partial

from talkspurt.speech.live.echo.bands import BANDS
from talkspurt.speech.live.echo.tracker import CHANNELS, CLUES, MEMORY
from talkspurt.speech.live.network import STEP
from training.echo.calls import Diet
from training.echo.examples import examples
from training.echo.network import EchoNetwork, loss
from training.loop import Recipe
from training.muon import Muon

_STATE = (1, 1, MEMORY)

_BROAD = Recipe(
    EchoNetwork,
    partial(examples, Diet(lopsided=0.6, best_snr_db=50, false_alarm=3)),
    loss,
    inputs={"echo": {"features": (1, CHANNELS, STEP, BANDS), "clues": (1, 1, CLUES), "hidden": _STATE, "cell": _STATE}},
    rounds=70,
    jobs=9,
    steps=90,
    remembered=12,
    batch=16,
    learning_rate=3e-3,
    weight_decay=0.1,
    optimiser=Muon,
    schedule=((0, 0), (0.01, 1), (0.3, 1), (1, 0)),
)
# By now the network is too sure of calls that it has heard ten times. These are harder, and heard only three times.
_WARY = replace(
    _BROAD,
    examples=partial(examples, Diet(lopsided=1, best_snr_db=36, false_alarm=7)),
    rounds=32,
    jobs=10,
    steps=32,
    remembered=8,
    learning_rate=1.5e-3,
    schedule=((0, 0), (0.05, 1), (1, 0)),
)

STAGES = [_BROAD, _WARY]
