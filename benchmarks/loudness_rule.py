"""The rival for several microphones: Silero on each track, kept where that track is about the loudest."""

from collections.abc import Callable, Iterator
from itertools import product

import numpy as np

from benchmarks.rivals import GRID
from talkspurt import Activity
from talkspurt.audio.spectra import RATE
from talkspurt.labels.segments import Labels
from talkspurt.results.probabilities import Probabilities
from talkspurt.results.result import Result

SETTINGS = list(product((False, True), (10, 30, 60), (0.3, 0.5), (0, 3, 6, 10)))


def loudness_results(tracks: np.ndarray, talkers: int, silero: Callable) -> Iterator[Activity]:
    """A result for each of SETTINGS: levelled tracks or not, frames of smoothing, threshold, margin in dB.

    The rule is told how many people speak, and keeps that many tracks: those that lead most often.
    """
    from scipy.ndimage import uniform_filter1d  # here, so that `compare` starts without the benchmarks' packages

    speech = np.array([silero(track) for track in tracks])
    powers = np.square(tracks[:, : speech.shape[1] * round(GRID * RATE)]).reshape(*speech.shape, -1).mean(axis=2)
    for levelled, smoothing, threshold, margin in SETTINGS:
        levels = 10 * np.log10(np.maximum(uniform_filter1d(powers.astype(float), smoothing), 1e-14))
        if levelled:
            levels -= np.percentile(levels, 98, axis=1, keepdims=True)
        leads = ((levels == levels.max(axis=0)) & (speech > threshold)).sum(axis=1)
        kept = np.argsort(-leads)[:talkers]
        active = (speech[kept] > threshold) & (levels[kept] >= levels[kept].max(axis=0) - margin)
        names = tuple(map(str, kept))
        found = Result(Labels([], names, tracks.shape[1] / RATE), Probabilities(active.astype(np.float32), GRID))
        yield Activity.of(found).resegment(min_silence=0.2)
