"""Log-odds to probabilities, without overflow."""

import numpy as np

from talkspurt.support.arrays import Floats


def sigmoid(log_odds: Floats) -> Floats:
    """1 / (1 + exp(-log_odds))."""
    probabilities: Floats = 0.5 + 0.5 * np.tanh(0.5 * log_odds)
    return probabilities
