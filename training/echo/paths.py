"""Random ways from an agent's playback to its microphone."""

import numpy as np
import soxr
from numpy.random import Generator
from scipy import signal

from talkspurt.audio.spectra import RATE
from talkspurt.support.arrays import Floats
from training import processing, sounds
from training.corpus import Corpus
from training.sounds import gain, log_uniform, normalised, pick
from training.speech import noises

_LATEST = 0.54  # seconds


def echo_of(playback: Floats, corpus: Corpus, rng: Generator) -> Floats:
    """The echo, at unit power."""
    samples, sound = len(playback), _loudspeaker(playback, rng)
    if rng.random() < 0.3:  # the two clocks differ
        speed = 1 + pick([-1, 1], rng) * log_uniform(1e-5, 4e-4, rng)
        sound = soxr.resample(np.pad(sound, (0, RATE // 10)), RATE * speed, RATE, quality="LQ")[:samples]
    early = rng.random() < 0.5  # whether the delay arises before the room, or after it
    sound = _delayed(sound, rng) if early else sound
    echo = _in_room(sound, corpus, rng)
    if rng.random() < 0.12:  # someone moves, or the device is moved
        moved = np.clip(0.4 * sounds.wander(samples, log_uniform(0.1, 1.5, rng), rng) + rng.uniform(-0.2, 0.4), 0, 1)
        echo += (_in_room(sound, corpus, rng) - echo) * moved.astype(np.float32)
    echo = echo if early else _delayed(echo, rng)
    draw, at = rng.random(), rng.integers(RATE, samples)
    if draw < 0.1:  # the volume is changed
        echo[at:] *= gain(rng.uniform(-15, 15))
    elif draw < 0.16:  # headphones are put on or taken off
        echo[pick([slice(at), slice(at, None)], rng)] *= gain(-80)
    elif draw < 0.22:  # what the device's own canceller lets through
        echo = processing.suppressor(echo, rng) * gain(5 * sounds.wander(samples, log_uniform(0.5, 8, rng), rng))
    return normalised(echo)


def _loudspeaker(playback: Floats, rng: Generator) -> Floats:
    """From clean to badly overdriven."""
    sound = processing.automatic_gain(playback, rng) if rng.random() < 0.08 else playback
    if rng.random() < 0.2:
        return sound
    if rng.random() < 0.3:
        sound = signal.lfilter(np.float32([1, -rng.uniform(0.5, 1)]), np.float32(1), sound)
    sound = normalised(sound) * np.float32(log_uniform(0.1, 2.5, rng))
    if rng.random() < 0.4:  # the cone moves more freely one way
        sound = sound + np.float32(rng.uniform(-1, 1)) * np.abs(sound)
    shape = rng.integers(4)
    if shape == 0:
        return np.clip(sound, -1, rng.uniform(0.7, 1.3))
    if shape == 1:
        return sound / (1 + np.abs(sound))
    bias = np.float32(rng.uniform(-0.5, 0.5) * (shape == 2))
    return np.tanh(sound + bias) - np.tanh(bias)


def _in_room(sound: Floats, corpus: Corpus, rng: Generator) -> Floats:
    """Through a small loudspeaker and a room, or at times only a telephone line."""
    draw = rng.random()
    if draw < 0.1:
        room = np.ones(1, np.float32)
    else:
        room = noises.room(corpus, rng, rng.uniform(-12, 20) if draw < 0.7 else None)
    poles = signal.butter(pick([1, 2, 4], rng), log_uniform(40, 700, rng), "highpass", fs=RATE, output="sos")
    response = signal.sosfilt(poles, np.pad(room, (0, 512))).astype(np.float32)
    return normalised(sounds.filtered(sound, rng.uniform(0, 6), rng, response))


def _delayed(sound: Floats, rng: Generator) -> Floats:
    """Late, by a delay that may jump a little or to anywhere."""
    delay = rng.uniform(0, _LATEST if rng.random() < 0.7 else 0.15)
    jumps = np.sort(rng.integers(RATE, len(sound), pick([0, 0, 0, 0, 1, 1, 2, 3], rng)))
    late = np.empty_like(sound)
    for start in (0, *jumps):
        late[start:] = np.pad(sound, (int(delay * RATE), 0))[start : len(sound)]
        nudged = np.clip(delay + pick([-1, 1], rng) * log_uniform(0.001, 0.1, rng), 0, _LATEST)
        delay = pick([nudged, rng.uniform(0, _LATEST)], rng)
    return late
