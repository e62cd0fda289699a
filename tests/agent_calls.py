"""A call in which the user interrupts an agent."""

from functools import cache

import numpy as np
import soxr
from scipy import signal

from tests.material import RATE, talk, voice
from training import sounds
from training.speech.music import electronic

INTERRUPTION = (6.5, 9.0)  # seconds


@cache
def call(echo_db=10, delays=(0.2,), rate=RATE, music=False):
    """Twelve seconds of the microphone and the playback. Each of the `delays` holds for an equal part."""
    rng, samples = np.random.default_rng(0), 12 * RATE
    playback = electronic(samples, rng) if music else talk(1, 20, seed=1)[0][0, :samples]
    room = rng.standard_normal(4000) * np.exp(-np.arange(4000) / 800) / 30
    room[0] = 1
    sound = sounds.normalised(signal.fftconvolve(np.tanh(playback / 2), room)[:samples])
    parts = np.array_split(np.arange(samples), len(delays))
    echo = np.concatenate(
        [np.pad(sound, (int(RATE * late), 0))[part] for late, part in zip(delays, parts, strict=True)]
    )
    said, labels = voice("john")
    first = round(RATE * max(labels.segments, key=lambda each: each.end - each.start).start)
    start, stop = (round(RATE * time) for time in INTERRUPTION)
    microphone = echo * sounds.gain(echo_db) + sounds.coloured_noise(samples, rng) * sounds.gain(-30)
    microphone[start:stop] += sounds.normalised(said[first : first + stop - start])
    return tuple(
        soxr.resample(0.7 * each / np.abs(each).max(), RATE, rate).astype(np.float32) for each in (microphone, playback)
    )


def assert_only_the_user(found):
    marked, (start, end) = np.zeros(1200, bool), (round(100 * time) for time in INTERRUPTION)
    for first, last in np.reshape(found, (-1, 2)):
        marked[round(100 * first) : round(100 * last)] = True
    assert marked[start:end].mean() > 0.75
    assert marked[: start - 20].sum() + marked[end + 30 :].sum() <= 20
