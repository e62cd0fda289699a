"""Synthetic electronic music. Its filter sweeps, glides and vowel-like resonances are easily taken for a voice."""

import numpy as np
from numpy.random import Generator
from scipy import fft, signal

from talkspurt.audio.spectra import HANN, HOP, RATE, WINDOW
from talkspurt.support.arrays import Floats
from training.sounds import filtered, gain, log_uniform, normalised, pick, stretched, wander, white_noise

_SCALE = np.array([0, 2, 3, 5, 7, 8, 10, 12, 15])  # semitones
_OCTAVES = np.log2(np.arange(WINDOW // 2 + 1, dtype=np.float32) * RATE / WINDOW + 20)  # of each bin


def electronic(samples: int, rng: Generator) -> Floats:
    """A few synthesisers, mostly with drums, on one beat."""
    tick, root = int(RATE * 15 / rng.uniform(70, 175)), log_uniform(45, 110, rng)  # a sixteenth note, and hertz
    piece = np.zeros(samples, np.float32)
    for _ in range(rng.integers(1, 4)):
        piece += _synthesiser(samples, tick, root * pick([1, 2, 2, 4, 4, 8], rng), rng) * gain(rng.uniform(-10, 0))
    if rng.random() < 0.6:
        piece += _drums(samples, tick, rng) * gain(rng.uniform(-14, 3))
    return normalised(piece)


def _synthesiser(samples: int, tick: int, root: float, rng: Generator) -> Floats:
    bar = pick([4, 8, 16, 64], rng)  # notes before the tune repeats
    lengths = np.resize(tick * pick([1, 1, 2, 2, 4, 8], rng) * rng.choice([1, 1, 1, 2, 3], bar), samples // tick + 1)
    lengths = lengths[: np.searchsorted(lengths.cumsum(), samples) + 1]
    note = np.repeat(np.arange(len(lengths)), lengths)[:samples]
    age = (np.arange(samples) - (lengths.cumsum() - lengths)[note]).astype(np.float32) / RATE
    glide = np.exp(-1 / log_uniform(5, 1500, rng))
    semitones = signal.lfilter([1 - glide], [1, -glide], rng.choice(_SCALE, bar)[note % bar])
    semitones += pick([0, 0, 0.2, 0.6], rng) * np.sin(age * rng.uniform(25, 45))
    semitones += pick([0, 0, 0, -5, 5, 12], rng) * np.exp(-age * log_uniform(3, 30, rng))
    cycles = np.cumsum(np.exp2(semitones / 12)) * (root / RATE)
    ratios = pick([[1], [1], [1, 1.006], [0.993, 1, 1.008], [1, 1.189, 1.498], [1, 1.498, 2.004]], rng)
    shape, width = rng.integers(3), rng.uniform(0.1, 0.5)
    sound = np.zeros(samples, np.float32)
    for ratio in ratios:
        phase = (cycles * ratio % 1).astype(np.float32)
        if shape == 2:  # frequency modulation
            sound += np.sin(2 * np.pi * phase + 12 * width * np.exp(-3 * age) * np.sin(4 * np.pi * phase))
        else:
            sound += (phase < width) - np.float32(width) if shape else phase - 0.5
    held = age * RATE < lengths[note] * rng.uniform(0.5, 1.3)
    sound *= np.minimum(1, age / log_uniform(0.002, 0.15, rng)) * np.exp(-age * log_uniform(0.1, 10, rng)) * held
    sound = _swept(sound * (rng.random(bar) < rng.uniform(0.6, 1.3))[note % bar], age[::HOP], rng)
    if rng.random() < 0.3:
        sound = np.tanh(normalised(sound) * log_uniform(0.5, 5, rng))
    if rng.random() < 0.4:
        sound = sound + np.roll(sound, 3 * tick) * rng.uniform(0.2, 0.6)
    return normalised(sound.astype(np.float32))


def _swept(sound: Floats, age: Floats, rng: Generator) -> Floats:
    """Through a resonant low-pass, or one or two bare resonances, that move with each note and by themselves."""
    window, frames = np.sqrt(HANN), len(age)
    padded = np.pad(sound, (0, (frames + 1) * HOP - len(sound)))
    spectra = fft.rfft(np.lib.stride_tricks.sliding_window_view(padded, WINDOW)[::HOP] * window)
    gains = np.zeros(spectra.shape, np.float32)
    for _ in range(pick([1, 1, 2], rng)):
        centre = np.log2(log_uniform(300, 3000, rng)) + rng.normal(0.5, 1) * np.exp(-age * log_uniform(2, 20, rng))
        centre += rng.uniform(0, 1) * np.sin(np.arange(frames) * log_uniform(0.02, 0.7, rng))
        centre += rng.uniform(0, 0.5) * wander(frames * HOP, log_uniform(0.3, 5, rng), rng)[::HOP]
        ratio = np.exp2(_OCTAVES - centre[:, None].astype(np.float32))
        gains += ratio ** pick([0, 0, 1], rng) / np.hypot(1 - ratio**2, ratio / log_uniform(0.7, 10, rng))
    pieces = fft.irfft(spectra * gains) * window
    return (pieces[:, :HOP] + np.roll(pieces[:, HOP:], 1, axis=0)).ravel()[: len(sound)]


def _drums(samples: int, tick: int, rng: Generator) -> Floats:
    time = np.arange(4 * tick, dtype=np.float32) / RATE
    sweep = rng.uniform(40, 70) + rng.uniform(60, 400) * np.exp(-time * rng.uniform(15, 60))
    kick = np.sin(np.cumsum(sweep) * (2 * np.pi / RATE)) * np.exp(-time * rng.uniform(6, 25))
    snare = normalised(filtered(white_noise(len(time), rng), 6, rng)) * np.exp(-time * rng.uniform(10, 35)) * 0.5
    hat = np.diff(white_noise(len(time) + 2, rng), 2) * np.exp(-time * rng.uniform(25, 120)) * 0.08
    bar = np.zeros(20 * tick, np.float32)
    for drum, usual in ((kick, (0, 4, 8, 12)), (snare, (4, 12)), (hat, range(0, 16, 2))):
        for step in range(16):
            if rng.random() < (0.8 if step in usual else 0.12):
                bar[step * tick : (step + 4) * tick] += drum
    bar[: 4 * tick] += bar[16 * tick :]
    return normalised(np.resize(bar[: 16 * tick], samples) * stretched(gain(rng.normal(0, 1, 5)), samples))
