"""Recognising a recording by its sound, whatever its name, format, gain or noise.

A fingerprint is a hash of a few seconds of the outline, from the clearest speech in each part of the recording. Those
moments survive codecs, filters and noise removal, and no other recording has the same ones at the same times.

Results are shared without their audio, and even a coarse spectrogram would give words away. So each second is stored
only as the signs of 128 scrambled sums, which keep how alike two seconds are (Charikar, 2002).
"""

import hashlib
from itertools import pairwise

import numpy as np

from talkspurt.audio.outline import SILENT, STEP, WIDTH
from talkspurt.maths.sliding import local_sum
from talkspurt.results.sources import Fingerprint
from talkspurt.support.arrays import Doubles, Floats

_REACH = 7  # steps on each side of an excerpt's centre
_LENGTH = 2 * _REACH + 1  # steps: 1 s
_EXCERPTS = 12  # at most
_BITS = 128  # for each
_COMMON = 0.7  # of the rise and fall that all bands share is left out, since any speech has much the same rhythm
_DELAY = 2  # steps that a codec or a filter may shift the sound by
_DELAY_COST = 0.02  # for each of those steps, so that of two close alignments the right one wins
_LITTLE_SPEECH = 0.25  # of the most speech in any excerpt; noise removal may leave nothing of those with less
_FLAT = 1e-3  # sums this small come from a band that does not move
_SOUNDING = SILENT + 10
# Other recordings stay below the first, and the second over the number of excerpts. Speech freed of noise that was as
# loud as itself reaches about 0.6.
_CHANCE, _CHANCE_OF_ONE = 0.27, 0.25
_COINS = np.frombuffer(hashlib.shake_128(b"talkspurt").digest(_LENGTH * WIDTH * _BITS // 8), np.uint8)
_SUMS = np.unpackbits(_COINS).reshape(-1, _BITS) * np.float32(2) - 1  # the sign of each cell in each sum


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
    hashes = np.packbits(_sums(excerpts[sounding]) > 0, axis=1)
    times = (starts[sounding] * STEP).round(3).tolist()
    return Fingerprint(duration, tuple((time, each.tobytes().hex()) for time, each in zip(times, hashes, strict=True)))


def likeness(patterns: list[str], times: Doubles, levels: np.ndarray) -> float | None:
    """How well a track's (steps, WIDTH) levels hold the patterns at these times: above 0 if it is the same sound.

    Each half of the recording must fit, so that a copy with a cut in it fails. None if there is nothing to compare,
    because the track is silent there, as a muted one is.
    """
    if not patterns or not len(levels) or {*map(len, patterns)} != {_BITS // 4}:
        return None
    signs = np.unpackbits(np.frombuffer(bytes.fromhex("".join(patterns)), np.uint8)).reshape(-1, _BITS) * 2.0 - 1
    steps = np.rint(times / STEP).astype(int)[:, None] + np.arange(_LENGTH)
    sounding = levels.take(steps, axis=0, mode="clip").max(axis=(1, 2)) > _SOUNDING
    if not sounding.any():
        return None
    scores = []
    for delay in range(-_DELAY, _DELAY + 1):
        sums = _sums(levels.take(steps[sounding] + delay, axis=0, mode="clip"))
        # About the cosine between the two excerpts. One that is flat, as in a steady tone, rules nothing out.
        fits = ((signs[sounding] * sums).sum(axis=1) + _FLAT) / (np.abs(sums).sum(axis=1) + _FLAT)
        halves = np.array_split(fits, 2 if len(fits) >= _EXCERPTS / 2 else 1)
        scores.append(min(half.mean() for half in halves) - _DELAY_COST * abs(delay))
    return float(max(scores) - _CHANCE - _CHANCE_OF_ONE / sounding.sum())


def _sums(excerpts: np.ndarray) -> Floats:
    """(excerpts, steps, WIDTH) levels as scrambled sums of how each band rises and falls, whatever its gain."""
    levels = excerpts.astype(np.float32)
    amplitudes = np.exp((levels - levels.max(axis=1, keepdims=True)) / 2)
    centred = amplitudes - amplitudes.mean(axis=1, keepdims=True)
    return (centred - _COMMON * centred.mean(axis=2, keepdims=True)).reshape(-1, len(_SUMS)) @ _SUMS
