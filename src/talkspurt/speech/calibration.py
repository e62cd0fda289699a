"""What the default detector takes from a sample of the noise: how much that noise sounds like speech to it."""

import logging

import numpy as np

from talkspurt.audio.source import Source
from talkspurt.speech.network.detector import network_probabilities
from talkspurt.support.arrays import Floats

_SURE = 0.98  # probability beyond which the sample must hold a real voice
_log = logging.getLogger("talkspurt")


def noise_odds(sample: Source, *, faint: bool) -> float:
    """The odds of speech that the network mostly gives this noise, or 1 if it is not fooled.

    Alarms on less than half of a sample do not count: being stricter for those loses speech as often as it helps.
    """
    probability = float(np.median(network_probabilities(sample, faint=faint)))
    if probability > _SURE:
        _log.warning(f"{sample.name}: seems to hold speech, so it is not used as a sample of the noise")
        return 1.0
    if probability <= 0.5:
        _log.info(f"{sample.name}: this noise is mostly not mistaken for speech, so the sample changes nothing")
        return 1.0
    return probability / (1 - probability)


def discounted(probabilities: Floats, odds: float) -> Floats:
    """The probabilities with their odds divided by `odds`."""
    return probabilities if odds == 1 else np.asarray(probabilities / (probabilities + (1 - probabilities) * odds))
