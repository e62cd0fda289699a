"""Remote calls, echo and music, for the tests of alignment and of who speaks."""

import numpy as np

from tests import material
from tests.material import RATE
from training import sounds


def echo_of(sound, delay, seed=0):
    """The sound at the same level, `delay` seconds late, with as much reverberation as direct sound."""
    response = np.random.default_rng(seed).standard_normal(6400) * sounds.gain(-60 * np.arange(6400) / 6400)
    response[0] = np.linalg.norm(response)
    size = 1 << (len(sound) + len(response)).bit_length()
    heard = np.fft.irfft(np.fft.rfft(sound, size) * np.fft.rfft(response / np.linalg.norm(response), size))
    return np.pad(heard, (round(delay * RATE), 0))[: len(sound)].astype(np.float32)


def call(echoes, seconds=40):
    """Tracks in step, and their labels. Each echo is (of track, on track, seconds late, decibels down)."""
    dry, labels = material.talk(1 + max(max(echo[:2]) for echo in echoes), seconds, seed=1)
    tracks = dry + sounds.gain(-60) * np.random.default_rng(0).standard_normal(dry.shape, np.float32)
    for source, hearer, delay, decibels in echoes:
        tracks[hearer] += sounds.gain(-decibels) * echo_of(dry[source], delay, hearer)
    return tracks, labels


def music(seconds):
    """Plucked notes, three to a second, at a level of 1."""
    rng, time = np.random.default_rng(0), np.arange(RATE, dtype=np.float32) / RATE
    tune = np.zeros((seconds + 1) * RATE, np.float32)
    for start in range(0, seconds * RATE, RATE // 3):
        pitch = 110 * 2 ** (rng.integers(24) / 12)
        tune[start : start + RATE] += sum(np.sin(2 * np.pi * k * pitch * time) / k for k in range(1, 9)) / np.exp(
            5 * time
        )
    return sounds.normalised(tune[: seconds * RATE])
