"""The shipped network, one step at a time, with the evidence that learns from its guesses."""

import numpy as np

from talkspurt.audio.live import BINS
from talkspurt.maths.logistic import sigmoid
from talkspurt.speakers.live.evidence import PAIR_WIDTH, STATE, STATES, TRACK_WIDTH, Evidence
from talkspurt.speakers.live.pairs import rivals_of
from talkspurt.speakers.live.tracks import STEP
from talkspurt.speakers.live.voices import DOUBTS, Voices
from talkspurt.support.arrays import Complexes, Floats
from talkspurt.support.networks import BoundNetwork


class Network:
    """All that one stream remembers."""

    def __init__(self, tracks: int) -> None:
        self._evidence, self._voices = Evidence(tracks), Voices(tracks)
        self._spectra = np.zeros((1, tracks, STEP, BINS), np.complex64)  # low rates leave the top empty
        self._tracks = np.zeros((1, tracks, TRACK_WIDTH), np.float32)
        self._pairs = np.zeros((1, tracks, tracks - 1, PAIR_WIDTH), np.float32)
        self._doubts = np.zeros((1, tracks, DOUBTS), np.float32)
        self._state, self._next_state = np.zeros((2, STATES, tracks, STATE), np.float32)
        self._log_odds, self._guesses = np.zeros((1, tracks, STEP + 1), np.float32), np.zeros((1, tracks), np.float32)
        rivals = np.eye(tracks, dtype=np.float32)[rivals_of(tracks)]
        inputs = {"tracks": self._tracks, "pairs": self._pairs, "doubts": self._doubts}
        inputs |= {"rivals": rivals, "state": self._state}
        self._network = BoundNetwork("live_speakers", inputs, [self._log_odds, self._guesses, self._next_state])

    def step(self, spectra: Complexes) -> tuple[Floats, Floats]:
        """From (tracks, STEP, bins) spectra, each wearer's log-odds in the frames LAG steps before, and in the last.

        The next step writes over both.
        """
        self._spectra[..., : spectra.shape[2]] = spectra
        self._tracks[...], self._pairs[...] = self._evidence.of(self._spectra)
        self._doubts[...] = self._voices.doubts(self._spectra[0])
        self._network.run()
        self._state[...] = self._next_state
        self._evidence.learn(sigmoid(self._guesses))
        return self._log_odds[0, :, :STEP], self._log_odds[0, :, STEP]
