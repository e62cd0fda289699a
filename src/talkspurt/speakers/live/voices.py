"""Whether each track holds speech at all, by the one-channel live network, which knows far more noises."""

from itertools import cycle

import numpy as np

from talkspurt.audio.live import BINS
from talkspurt.maths.logistic import sigmoid
from talkspurt.speakers.live.tracks import STEP
from talkspurt.speech.live import network
from talkspurt.support.arrays import Complexes, Floats
from talkspurt.support.networks import BoundNetwork

DOUBTS = STEP + 1  # for each track in a step
assert network.STEP == STEP, "the two networks take their steps together"


class Voices:
    """The live network's state for each track."""

    def __init__(self, tracks: int) -> None:
        self._magnitudes = np.zeros((tracks, STEP, BINS), np.float32)
        self._scores, powers = np.empty((1, tracks, network.SCORES), np.float32), np.empty(tracks, np.float32)
        fresh = network.state_parts(np.tile(network.FRESH, (tracks, 1)))
        state, other = ({name: part.copy() for name, part in fresh.items()} for _ in range(2))
        self._runs = cycle(  # each writes the state that the other reads
            BoundNetwork("live", {"magnitudes": self._magnitudes, **old}, [self._scores, powers, *new.values()]).run
            for old, new in ((state, other), (other, state))
        )

    def doubts(self, spectra: Complexes) -> Floats:
        """(tracks, DOUBTS) chances that recent frames are not speech, from one step's (tracks, STEP, BINS) spectra."""
        np.abs(spectra, self._magnitudes)
        next(self._runs)()
        return sigmoid(-self._scores[0, :, network.SPEECH])
