"""How the shipped one-channel networks are trained."""

from dataclasses import replace
from functools import partial
from typing import Any

from talkspurt.audio.spectra import BANDS, MEL_FILTERS
from talkspurt.speech.live.network import MEMORY, STEP
from training.loop import Recipe
from training.muon import Muon
from training.speech.examples import Diet, examples
from training.speech.losses import difficulty, false_alarms, joint_loss, pupil_loss, speech_loss, teach
from training.speech.network import networks, with_threshold_at_half
from training.speech.targets import Costs

_BROAD = Diet(
    scenes={"no_speech": 0.25, "plain": 0.5, "far_only": 0.05, "uneven": 0.1, "background": 0.06, "song": 0.04},
    costs=Costs(without_speech=(4, 2.5, 3, 2.5), between_talk=(2, 2, 2, 1.5), outburst=4, lone_word=6),
)
_HARDER = Diet(
    scenes={
        "no_speech": 0.25, "on_hold": 0.025, "cafe": 0.025, "plain": 0.5, "whisper": 0.025, "far_only": 0.025,
        "murmur": 0.035, "uneven": 0.05, "background": 0.04, "song": 0.025,
    },
    costs=_BROAD.costs._replace(without_speech=(5, 3.5, 4, 3), outburst=5, faint=2),
)  # fmt: skip
_CLEANER = Diet(  # only calm talk is drowned: a drowned whisper or earpiece teaches the network to guess
    scenes={
        "no_speech": 0.27, "on_hold": 0.02, "cafe": 0.012, "noisy": 0.36, "lively": 0.18, "whisper": 0.025,
        "far_only": 0.015, "murmur": 0.025, "uneven": 0.045, "background": 0.028, "song": 0.02,
    },
    costs=_HARDER.costs._replace(without_speech=(4.5, 3.5, 4, 3), between_talk=(3.5, 3, 3, 2), lone_word=8),
)  # fmt: skip
_WARY = Diet(
    scenes=_CLEANER.scenes | {
        "noisy": 0.4, "no_speech": 0.32, "cafe": 0.015, "murmur": 0.03, "uneven": 0.05, "background": 0.05,
        "aside": 0.025, "laughing": 0.015,
    },
    costs=_CLEANER.costs._replace(without_speech=(7, 4, 5, 3), faint=3, background=4, drowned=0.55, rare=2, cry=2),
)  # fmt: skip
_WHOLE = Diet(
    scenes={
        "no_speech": 0.3, "imitation": 0.05, "on_hold": 0.02, "cafe": 0.015, "coughing": 0.035, "noisy": 0.5,
        "lively": 0.17, "whisper": 0.04, "aside": 0.035, "far_only": 0.01, "murmur": 0.014, "uneven": 0.045,
        "overheard": 0.07, "laughing": 0.015, "song": 0.025,
    },
    costs=_WARY.costs._replace(without_speech=(7, 4, 5, 5), outburst=6, background=3, drowned=0.65),
    slow_whispers=True,
    live=True,
)  # fmt: skip
_CALLS = Diet(  # the live network is small, and spends itself on what calls hold most
    scenes={
        "no_speech": 0.21, "imitation": 0.02, "on_hold": 0.015, "cafe": 0.01, "coughing": 0.075, "noisy": 0.52,
        "lively": 0.12, "whisper": 0.012, "aside": 0.008, "murmur": 0.008, "uneven": 0.015, "overheard": 0.045,
        "far_only": 0.005,
    },
    costs=_WHOLE.costs._replace(
        without_speech=(6, 3.5, 4, 4), between_talk=(3.5, 3, 3, 2.5), outburst=8, lone_word=5, drowned=1, rare=1.3
    ),
    slow_whispers=True,
    live=True,
)  # fmt: skip
_LIVELIER = _CALLS._replace(  # by now few coughs pass for speech, but shouts and radio speech pass for coughs
    scenes=_CALLS.scenes | {"noisy": 0.42, "lively": 0.3, "coughing": 0.05, "whisper": 0.02},
    costs=_CALLS.costs._replace(outburst=5.5, lone_word=7, rare=2.5),
)

_EARLY = Recipe(
    networks,
    partial(examples, _BROAD),
    speech_loss,
    inputs={
        "speech": {"features": (1, 2, "frames", BANDS)},
        "live": {
            "magnitudes": ("streams", STEP, len(MEL_FILTERS)),
            "means": ("streams", 1, BANDS),
            "heard": ("streams", 1, 1),
            "hidden": (1, "streams", MEMORY),
            "cell": (1, "streams", MEMORY),
        },
    },
    rounds=36,
    jobs=20,
    steps=400,
    remembered=7,
    batch=16,
    learning_rate=2e-3,
    weight_decay=0.1,
    optimiser=Muon,
    finish=with_threshold_at_half,
    schedule=((0, 0), (0.01, 1), (0.5, 1), (1, 0.35)),
)
_LATER = replace(_EARLY, difficulty=false_alarms, jobs=11, steps=330, remembered=16, batch=24)
_FRESH = replace(_LATER, jobs=22, steps=280, remembered=4, batch=16)  # at low rates, examples are soon learned by heart
_PUPIL = replace(_FRESH, loss=pupil_loss, teacher=teach, steps=700, remembered=12, batch=24)


def _stage(like: Recipe, diet: Diet, rounds: int, rate: float, shares: dict[float, float], **changes: Any) -> Recipe:
    """`shares` of the learning `rate` are by round, and may run on beyond the last."""
    schedule = tuple((at / rounds, share) for at, share in shares.items())
    made = partial(examples, diet)
    return replace(like, examples=made, rounds=rounds, learning_rate=rate, schedule=schedule, **changes)


STAGES = [
    _EARLY,
    _stage(
        _EARLY, _HARDER, 23, 1e-3, {0: 0.5, 0.84: 1, 16.8: 1, 42: 0.6}, difficulty=difficulty, jobs=16, remembered=9
    ),
    _stage(_LATER, _CLEANER, 50, 1.2e-3, {0: 0.5, 1: 1, 50: 0.7}),
    _stage(_FRESH, _WARY, 25, 6e-4, {0: 0.5, 0.5: 1, 3: 1, 25: 0}),
    _stage(_FRESH, _WHOLE, 110, 1.3e-3, {0: 0, 1: 1, 15: 1, 110: 0}, loss=joint_loss, steps=400, remembered=6),
    _stage(_PUPIL, _CALLS, 42, 1.2e-3, {0: 0, 1: 1, 42: 0}),
    _stage(_PUPIL, _LIVELIER, 11, 5e-4, {0: 0, 1: 1, 11: 0}, steps=420),
]
