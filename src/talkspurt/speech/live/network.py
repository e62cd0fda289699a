"""Running the live network, for one stream or for many at once.

Its features are part of it (training/speech/live.py), since a NumPy call on so few numbers costs more than its work.
"""

import numpy as np

from talkspurt.audio.live import BINS
from talkspurt.audio.spectra import BANDS
from talkspurt.support.arrays import Floats
from talkspurt.support.networks import BoundNetwork, run_network

STEP = 4  # frames that the network takes at a time
LAG = 3  # frames that it hears beyond those that it decides on
MEMORY = 128  # numbers in each of the two states of its LSTM

# A step's scores. Each kind has the log-odds of the STEP frames that are decided, then a guess at the newest frame.
SPEECH, FOREGROUND = slice(0, STEP + 1), slice(STEP + 1, 2 * STEP + 2)
LEVEL = 2 * STEP + 2  # the natural log of the voice's usual power, over that of the step
SCORES = POWER = LEVEL + 1  # the step's mean power follows the scores

# A stream's state is one row of numbers. The means start so high that all seems silent until the first sound sets them.
MEANS, HEARD = slice(0, BANDS), slice(BANDS, BANDS + 1)
HIDDEN, CELL = slice(BANDS + 1, BANDS + 1 + MEMORY), slice(BANDS + 1 + MEMORY, BANDS + 1 + 2 * MEMORY)
FRESH = np.r_[np.full(BANDS, 100), 1e-12, np.zeros(2 * MEMORY)].astype(np.float32)


class OneStream:
    """The network with one stream's state. Fill `magnitudes` before a step."""

    def __init__(self) -> None:
        self.magnitudes, self.state = np.zeros((1, STEP, BINS), np.float32), FRESH.copy()
        self._scores, self._next = np.empty(POWER + 1, np.float32), np.empty_like(FRESH)
        inputs = {"magnitudes": self.magnitudes, **state_parts(self.state[None])}
        outputs = [self._scores[None, None, :POWER], self._scores[POWER:], *state_parts(self._next[None]).values()]
        self._run = BoundNetwork("live", inputs, outputs).run

    def step(self, *, remember: bool = True) -> list[float]:
        """The scores, and then the POWER."""
        self._run()
        if remember:
            self.state[...] = self._next
        scores: list[float] = self._scores.tolist()
        return scores


def step_together(networks: list[OneStream], magnitudes: Floats) -> list[list[float]]:
    """A step of each network on its row of the (streams, STEP, BINS) `magnitudes`, in one run."""
    states = [each.state for each in networks]
    scores, powers, *parts = run_network("live", magnitudes=magnitudes, **state_parts(np.array(states)))
    for state, following in zip(states, np.hstack([part.reshape(len(states), -1) for part in parts]), strict=True):
        state[...] = following
    rows: list[list[float]] = np.column_stack([scores[0], powers]).tolist()
    return rows


def state_parts(states: Floats) -> dict[str, Floats]:
    """Views of (streams, numbers) states, as the network names and shapes them."""
    return {
        "means": states[:, None, MEANS],
        "heard": states[:, None, HEARD],
        "hidden": states[None, :, HIDDEN],
        "cell": states[None, :, CELL],
    }
