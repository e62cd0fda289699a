"""Training material: labels from clean speech, and mixing with noise."""

import numpy as np

from talkspurt.audio.spectra import RATE
from talkspurt.labels.spans import bridged, true_runs
from talkspurt.support.arrays import Flags, Floats, Integers

_LABEL_HOP = RATE // 100  # samples
_BELOW_LOUD_DB = 35  # speech reaches this far below an utterance's loud frames
_ABOVE_FLOOR_DB = 8  # and stands at least this far above its background
_BRIDGED_PAUSE = 20  # label frames: pauses under 0.2 s count as speech
_SYLLABLE_DB = 20  # a syllable comes this close to the loud frames
_SHORTEST_SYLLABLE = 5  # label frames
_CLOSURE = 10  # label frames of silence that may part a consonant from its syllable


def speech_spans(utterance: Floats) -> Integers:
    """Where a clean utterance at RATE holds speech, judged by its level: (spans, 2) sample indices.

    Faint sounds count only next to or between syllables; elsewhere they are breaths and clicks.
    """
    frames = utterance[: len(utterance) // _LABEL_HOP * _LABEL_HOP].reshape(-1, _LABEL_HOP)
    if not frames.any():
        return np.empty((0, 2), np.intp)
    level = 10 * np.log10(np.convolve(frames.var(axis=1), [0.25, 0.5, 0.25])[1:-1] + 1e-12)
    floor, loud = np.percentile(level, [10, 95])
    active = level > max(loud - _BELOW_LOUD_DB, floor + _ABOVE_FLOOR_DB)
    runs = true_runs(active)
    strong = np.cumsum(np.append(False, level > loud - _SYLLABLE_DB))

    def with_syllable(spans: Integers) -> Integers:
        starts, stops = spans.T
        return spans[strong[stops] - strong[starts] >= _SHORTEST_SYLLABLE]

    words = with_syllable(bridged(runs, _CLOSURE))
    if not len(words):
        return np.empty((0, 2), np.intp)
    inside = runs[(runs[:, 0] >= words[0, 0]) & (runs[:, 1] <= words[-1, 1])]
    return with_syllable(bridged(inside, _BRIDGED_PAUSE)) * _LABEL_HOP


def span_mask(spans: Integers, samples: int) -> Flags:
    """True for each of `samples` samples that lies in one of the (start, stop) `spans`."""
    mask = np.zeros(samples, bool)
    for start, stop in np.maximum(spans, 0):
        mask[start:stop] = True
    return mask


def active_power(sound: Floats) -> float:
    """Mean power over the part that is within 30 dB of the loudest, so that silence does not dilute it."""
    powers = sound[: len(sound) // _LABEL_HOP * _LABEL_HOP].reshape(-1, _LABEL_HOP)
    powers = np.einsum("ij,ij->i", powers, powers) / _LABEL_HOP
    return float(powers[powers >= powers.max() / 1000].mean())


def noise_gain(speech: Floats, noise: Floats, snr_db: float) -> float:
    """The factor on `noise` that puts its active part `snr_db` below the active part of `speech`."""
    return float(np.sqrt(active_power(speech) / (active_power(noise) + 1e-20)) * 10 ** (-snr_db / 20))
