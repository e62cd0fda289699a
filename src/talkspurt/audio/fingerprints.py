"""Recognising a recording by its sound, whatever its name, format, gain or noise.

A fingerprint is a few seconds of the outline, from the clearest speech in each part of the recording. Those moments
survive codecs, filters and noise removal, and no other recording has the same ones at the same times.
"""

from itertools import pairwise

import numpy as np

from talkspurt.audio.outline import SILENT, STEP, WIDTH
from talkspurt.maths.sliding import local_sum
from talkspurt.results.sources import Fingerprint
from talkspurt.support.arrays import Doubles, Floats

_REACH = 7  # steps on each side of an excerpt's centre
_LENGTH = 2 * _REACH + 1  # steps: 1 s
_EXCERPTS = 12  # at most
_TOP = 15  # the largest value of a cell, which is stored as one hexadecimal digit
_COMMON = 0.7  # of the rise and fall that all bands share is left out, since any speech has much the same rhythm
_DELAY = 2  # steps that a codec or a filter may shift the sound by
_DELAY_COST = 0.02  # for each of those steps, so that of two close alignments the right one wins
_LITTLE_SPEECH = 0.25  # of the most speech in any excerpt; noise removal may leave nothing of those with less
_SOUNDING = SILENT + 10
# Other recordings stay below the first, and the second over the number of excerpts. Speech freed of noise that was as
# loud as itself reaches about 0.6.
_CHANCE, _CHANCE_OF_ONE = 0.3, 0.2


def fingerprint(levels: np.ndarray, speech: Floats, duration: float) -> Fingerprint:
    """From one track's (steps, WIDTH) levels, and the probability of its own speech in each step."""
    if not (count := min(len(levels) // _LENGTH, _EXCERPTS)):
        return Fingerprint(duration, ())
    loudness = np.exp(levels.astype(np.float32) @ np.full(WIDTH, 0.25 / WIDTH, np.float32))
    spoken, merit = local_sum(np.stack([speech, (speech + 0.01) * loudness], axis=1), _REACH)[_REACH:-_REACH].T
    edges = np.arange(count + 1) * len(merit) // count
    starts = np.array([first + merit[first:last].argmax() for first, last in pairwise(edges)])
    if spoken[starts].max() > _REACH / 2:
        starts = starts[spoken[starts] >= _LITTLE_SPEECH * spoken[starts].max()]
    excerpts = levels[starts[:, None] + np.arange(_LENGTH)]
    sounding = excerpts.max(axis=(1, 2)) > _SOUNDING
    digits = np.frombuffer(b"0123456789abcdef", np.uint8)[np.rint(_TOP * _shapes(excerpts[sounding])).astype(int)]
    times = (starts[sounding] * STEP).round(3).tolist()
    return Fingerprint(
        duration, tuple((time, each.tobytes().decode()) for time, each in zip(times, digits, strict=True))
    )


def likeness(patterns: list[str], times: Doubles, levels: np.ndarray) -> float | None:
    """How well a track's (steps, WIDTH) levels hold the patterns at these times: above 0 if it is the same sound.

    Each half of the recording must fit, so that a copy with a cut in it fails. None if there is nothing to compare,
    because the track is silent there, as a muted one is.
    """
    if not patterns or not len(levels) or {*map(len, patterns)} != {_LENGTH * WIDTH}:
        return None
    stored = np.array([[int(digit, 16) for digit in pattern] for pattern in patterns]).reshape(-1, _LENGTH, WIDTH)
    expected = _detail(stored / _TOP)
    weights = expected.std(axis=1, keepdims=True)  # a band of steady noise says nothing
    steps = np.rint(times / STEP).astype(int)[:, None] + np.arange(_LENGTH)
    sounding = levels.take(steps, axis=0, mode="clip").max(axis=(1, 2)) > _SOUNDING
    if not sounding.any():
        return None
    scores = []
    for delay in range(-_DELAY, _DELAY + 1):
        found = _detail(_shapes(levels.take(steps + delay, axis=0, mode="clip")))
        fits = _cosines(expected * weights, found * weights)[sounding]
        halves = np.array_split(fits, 2 if len(fits) >= _EXCERPTS / 2 else 1)
        scores.append(min(half.mean() for half in halves) - _DELAY_COST * abs(delay))
    return float(max(scores) - _CHANCE - _CHANCE_OF_ONE / sounding.sum())


def _shapes(excerpts: np.ndarray) -> Floats:
    """(excerpts, steps, WIDTH) levels as amplitudes against each band's loudest, which removes gain and colour."""
    levels = excerpts.astype(np.float32)
    return np.exp((levels - levels.max(axis=1, keepdims=True)) / 2)


def _detail(shapes: np.ndarray) -> np.ndarray:
    centred = shapes - shapes.mean(axis=1, keepdims=True)
    return centred - _COMMON * centred.mean(axis=2, keepdims=True)


def _cosines(ours: np.ndarray, theirs: np.ndarray) -> Doubles:
    """One for each excerpt. Two that are both flat, as in a steady tone, agree."""
    products = [(one * other).sum(axis=(1, 2)) for one, other in ((ours, theirs), (ours, ours), (theirs, theirs))]
    return np.where(products[1] > 0, products[0] / np.sqrt(products[1] * products[2] + 1e-20), products[2] == 0)
