"""How the shipped echo network is trained."""

from talkspurt.speech.live.echo.bands import BANDS
from talkspurt.speech.live.echo.tracker import CHANNELS, CLUES, MEMORY
from talkspurt.speech.live.network import STEP
from training.echo.examples import examples
from training.echo.network import EchoNetwork, loss
from training.loop import Recipe
from training.muon import Muon

_STATE = (1, 1, MEMORY)

STAGES = [
    Recipe(
        EchoNetwork,
        examples,
        loss,
        inputs={
            "echo": {"features": (1, CHANNELS, STEP, BANDS), "clues": (1, 1, CLUES), "hidden": _STATE, "cell": _STATE}
        },
        rounds=84,
        jobs=18,
        steps=130,
        remembered=14,
        batch=16,
        learning_rate=2.5e-3,
        weight_decay=0.1,
        optimiser=Muon,
        schedule=((0, 0), (0.01, 1), (0.3, 1), (1, 0)),
    )
]
