"""Corrects the live network's verdict while an agent's echo may be in the microphone."""

import math

import numpy as np

from talkspurt.audio.live import LiveFrames
from talkspurt.audio.playback import PlaybackFrames
from talkspurt.speech.live.echo.bands import USED_BINS
from talkspurt.speech.live.echo.filter import DENSITY
from talkspurt.speech.live.echo.tracker import MEMORY, EchoTracker
from talkspurt.speech.live.network import STEP
from talkspurt.support.arrays import Complexes, Floats
from talkspurt.support.networks import BoundNetwork

_AWAKE = 24  # steps after the playback's last sound: half a second of delay, and a second of reverberation
_RANGE = 1e4  # 80 dB; playback so far under its peak is silence, and so was all before a leap of this size
_FADE = 0.996  # of the peak in each step of sound, which is half a decibel a second
_FAINTEST = 1e-9  # a sample's size; the powers of smaller ones would underflow
_LEAST_LEVEL = 1e-7  # a spectrum's size, which bounds the gain that a silent start would get


class _EchoNetwork:
    """The tracker and the network that reads it, with their states."""

    def __init__(self) -> None:
        self._tracker, self._scores = EchoTracker(), np.zeros(STEP + 2, np.float32)
        self._gains: list[float] = []  # bring each signal's first step to a level of 1, from which the tracker starts
        self._state, self._next = np.zeros((2, 2, 1, 1, MEMORY), np.float32)
        inputs = {"features": self._tracker.features[None], "clues": self._tracker.clues[None, None]}
        inputs |= {"hidden": self._state[0], "cell": self._state[1]}
        self._run = BoundNetwork("echo", inputs, [self._scores[None], *self._next]).run

    def step(self, heard: Complexes, played: Complexes) -> list[float]:
        """Log-odds that the user speaks, laid out like the live network's, and then that an echo can be heard."""
        self._gains = self._gains or [1 / max(float(each.std()), _LEAST_LEVEL) for each in (heard, played)]
        self._tracker.step(heard * self._gains[0], played * self._gains[1])
        self._run()
        self._state[...] = self._next
        scores: list[float] = self._scores.tolist()
        return scores


class EchoGuard:
    """Works only while the playback sounds, and a little longer. What it has learned is kept for the next time."""

    def __init__(self, microphone: LiveFrames) -> None:
        self._microphone, self._playback = microphone, PlaybackFrames(microphone.rate, STEP, DENSITY, USED_BINS)
        self._network: _EchoNetwork | None = None
        self._peak, self._quiet_steps = 0.0, _AWAKE
        self._user: list[float] = []  # log-odds, as of the last step
        self.audible = 0.0  # the probability that an echo can be heard, likewise

    @property
    def awake(self) -> bool:
        return self._quiet_steps < _AWAKE

    def add(self, played: Floats) -> None:
        """Take the playback of the chunk that the microphone's frames are about to get."""
        self._playback.add(played, self._received())

    def step(self, heard: Complexes) -> None:
        """Take the (channels, STEP, bins) spectra of the step that the microphone's frames have just given."""
        end = self._received()
        swing = self._playback.swing(end)
        swing *= swing > _FAINTEST
        if swing > self._peak * _RANGE:
            self._network = _EchoNetwork()
        self._quiet_steps = 0 if swing > self._peak / _RANGE else self._quiet_steps + 1
        self._peak = max(self._peak * _FADE, swing) if swing else self._peak
        if self._network and self.awake:
            *self._user, audible = self._network.step(*self._playback.spectra(heard, end))
            self.audible = probability(audible)
        else:
            self.audible = 0

    def corrected(self, log_odds: list[float]) -> list[float]:
        """The echo network's verdict as far as an echo can be heard, and for the rest the live network's."""
        if not self.awake:
            return log_odds
        pairs = zip(self._user, log_odds, strict=True)
        chances = (self.audible * probability(user) + (1 - self.audible) * probability(live) for user, live in pairs)
        return [math.log((chance + 1e-12) / (1 - chance + 1e-12)) for chance in chances]

    def _received(self) -> int:
        return round(self._microphone.seconds * self._microphone.rate)


def probability(log_odds: float) -> float:
    return 0.5 + 0.5 * math.tanh(log_odds / 2)
