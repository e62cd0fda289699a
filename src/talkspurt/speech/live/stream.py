"""`Stream`: speech events from live audio."""

import math

import numpy as np
from numpy.typing import ArrayLike

from talkspurt.audio.encodings import Encoding
from talkspurt.audio.live import LiveSpectra
from talkspurt.audio.raw import Decoder
from talkspurt.labels.rules import LIVE_RULES, takes_rules
from talkspurt.speech.live.events import Event, Events
from talkspurt.speech.live.features import LAG, STATE, STEP, LiveFeatures
from talkspurt.speech.methods import LIVE_DEFAULTS
from talkspurt.support.networks import BoundNetwork

_QUIET_STEPS = 8  # of digital silence, after which the network rests


class Stream:
    """Finds speech in audio as it arrives. The events do not depend on how the audio is cut into chunks.

    One stream belongs to one thread at a time; separate streams share no state.

    Args:
        sample_rate: In hertz.
        encoding: Of chunks that come as bytes: "s16le", "s32le", "f32le", "u8", "mulaw" or "alaw".
        rules: See `SegmentRules`. A start is reported once `min_speech` has passed,
            and an end once `min_silence` has. None leaves the default.
    """

    @takes_rules(*LIVE_RULES)
    def __init__(self, sample_rate: float = 16000, *, encoding: Encoding = "s16le", **rules: float | None) -> None:
        if unknown := rules.keys() - LIVE_RULES:
            raise TypeError(f"unexpected keyword argument {min(unknown)!r}")
        self._decode = Decoder(encoding)
        self._spectra, self._features = LiveSpectra(sample_rate, STEP), LiveFeatures()
        self._events = Events(LIVE_DEFAULTS.overridden(**rules), first_frame=-LAG)
        self._state, self._next_state = np.zeros((2, 2, 1, 1, STATE), np.float32)
        self._log_odds = np.zeros(STEP + 1, np.float32)
        inputs = {"features": self._features.values[None], "hidden": self._state[0], "cell": self._state[1]}
        self._network = BoundNetwork("live", inputs, [self._log_odds[None], *self._next_state])
        self._newest = -math.inf
        self._silent_steps = _QUIET_STEPS

    @property
    def probability(self) -> float:
        """The probability of speech in the newest frame."""
        return 0.5 + 0.5 * math.tanh(self._newest / 2)

    @property
    def speaking(self) -> bool:
        """Whether the last event was a start."""
        return self._events.speaking

    @property
    def time(self) -> float:
        """Seconds of audio pushed so far."""
        return self._spectra.seconds

    def push(self, chunk: ArrayLike | bytes) -> list[Event]:
        """Take the next audio, and return the events that it settles.

        `chunk` is a (samples,) or (channels, samples) array of any type and length, or bytes of one channel.
        """
        events: list[Event] = []
        for bands in self._spectra.push(self._decode(chunk)):
            self._silent_steps = 0 if self._features.step(bands) else self._silent_steps + 1
            if self._silent_steps < _QUIET_STEPS:
                self._network.run()
                self._state[...] = self._next_state
                *decided, self._newest = self._log_odds.tolist()
            else:
                *decided, self._newest = [-math.inf] * (STEP + 1)
            self._events.add(decided, events)
        return events

    def flush(self) -> list[Event]:
        """Close the open segment, if there is one. Audio pushed afterwards goes on from the same time."""
        return self._events.close(self.time)
