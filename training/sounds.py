"""Random raw material for mixtures and rooms: equalisers, recorded noise, and synthetic noise and music."""

from collections.abc import Sequence
from functools import cache
from typing import TypeVar

import numpy as np
import soxr
from numpy.random import Generator
from scipy import fft
from scipy.ndimage import maximum_filter1d

from talkspurt.audio.spectra import RATE
from talkspurt.speech.mixtures import active_power
from talkspurt.support.arrays import Floats
from training.corpus import Clip, Corpus

T = TypeVar("T")


def pick(items: Sequence[T], rng: Generator) -> T:
    return items[rng.integers(len(items))]


def log_uniform(low: float, high: float, rng: Generator) -> float:
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def gain(db: float | np.ndarray) -> Floats:
    """Decibels as a factor on amplitude."""
    return np.exp(np.asarray(db, np.float32) * np.float32(np.log(10) / 20))


def normalised(sound: Floats) -> Floats:
    """`sound` with unit power over its active part."""
    return sound * np.float32(1 / np.sqrt(active_power(sound) + 1e-20))


def stretched(points: np.ndarray, samples: int) -> Floats:
    """Straight lines through `points`, spread evenly over `samples` samples."""
    points = np.asarray(points, np.float32)
    run = -(-samples // (len(points) - 1))
    ramps = points[:-1, None] + np.diff(points)[:, None] * (np.arange(run, dtype=np.float32) / run)
    return ramps.ravel()[:samples]


def wander(samples: int, hertz: float, rng: Generator) -> Floats:
    """A random curve of about unit spread that turns `hertz` times a second."""
    return stretched(rng.standard_normal(int(samples / RATE * hertz) + 2), samples)


def at_speed(sound: Floats, speed: float) -> Floats:
    """`sound` played `speed` times as fast, which moves its pitch and formants too."""
    return soxr.resample(sound, RATE * speed, RATE, quality="LQ" if speed > 1.15 else "QQ")


def equaliser(bins: int, spread_db: float, rng: Generator, *, tilt_db: float = 0) -> Floats:
    """A smooth random gain for each of `bins` bins from 0 to RATE / 2; `tilt_db` is per octave."""
    octaves = np.linspace(0, 8, rng.integers(4, 14))  # above 31 Hz
    curve = rng.normal(0, spread_db, len(octaves)) + tilt_db * (octaves - 5)
    coarse = np.interp(np.log2(np.arange(513) / 2 + 1e-3), octaves, curve)
    return stretched(gain(coarse), bins)


def band_pass(bins: int, low: float, high: float, order: int = 4) -> Floats:
    """Butterworth gains between `low` and `high` hertz."""
    hertz = np.linspace(1, RATE / 2, 1025)
    return stretched(((1 + (low / hertz) ** (2 * order)) * (1 + (hertz / high) ** (2 * order))) ** -0.5, bins)


def filtered(sound: Floats, spread_db: float, rng: Generator, response: Floats | None = None) -> Floats:
    """`sound` through a random equaliser and, if given, a room response. The length stays."""
    size = fft.next_fast_len(len(sound) + (256 if response is None else len(response)), real=True)
    spectrum = fft.rfft(sound, size)
    spectrum *= equaliser(len(spectrum), spread_db, rng, tilt_db=rng.normal(0, spread_db / 4))
    if response is not None:
        spectrum *= fft.rfft(response, size)
    return fft.irfft(spectrum, size)[: len(sound)]


@cache
def _white() -> Floats:
    return np.random.default_rng(0).standard_normal(1 << 22, np.float32)


def white_noise(samples: int, rng: Generator) -> Floats:
    """A read-only stretch of one long noise, which costs nothing to draw."""
    white = _white()
    if samples >= len(white) // 2:
        return rng.standard_normal(samples, np.float32)
    start = rng.integers(len(white) - samples)
    return white[start : start + samples]


def coloured_noise(samples: int, rng: Generator) -> Floats:
    """Steady noise, anywhere from brown to blue."""
    size = fft.next_fast_len(samples, real=True)
    spectrum = white_noise(size + 2 - size % 2, rng).view(np.complex64)
    shape = equaliser(len(spectrum), rng.uniform(0, 8), rng, tilt_db=rng.uniform(-7, 2))
    return normalised(fft.irfft(spectrum * shape, size)[:samples])


def recorded_noise(
    clips: Sequence[Clip], samples: int, rng: Generator, *, speeds: tuple[float, float] = (0.65, 1.5)
) -> Floats:
    """One clip looped, or several in a row, often at another speed."""
    speed = log_uniform(*speeds, rng) if rng.random() < 0.6 else 1
    needed = int(samples * speed) + 64
    loop, clip, parts = rng.random() < 0.6, pick(clips, rng), []
    start = rng.integers(len(clip.pcm) // 2 + 1)
    while needed > 0:
        parts.append(clip.samples(start, start + needed))
        needed -= len(parts[-1])
        start, clip = 0, clip if loop else pick(clips, rng)
    noise = np.concatenate(parts)
    noise = noise if speed == 1 else at_speed(noise, speed)
    return normalised(noise[:samples][:: -1 if rng.random() < 0.1 else 1])


def babble(corpus: Corpus, samples: int, talkers: int, rng: Generator) -> Floats:
    """A crowd in which no one voice stands out."""
    crowd = np.zeros(samples, np.float32)
    for _ in range(talkers):
        at = -int(rng.integers(RATE))
        while at < samples:
            pcm = pick(pick(corpus.voices, rng), rng).pcm
            margin = min(RATE // 5, len(pcm) // 4)
            pcm = pcm[margin:-margin]
            part = pcm[max(-at, 0) : samples - at]
            crowd[max(at, 0) : max(at, 0) + len(part)] += part  # utterances share one peak level
            at += len(pcm)
    return normalised(crowd)


def notes(samples: int, rng: Generator) -> Floats:
    """A synthetic instrument, alarm or engine: harmonic like a voice, with a fixed timbre."""
    harmonics = rng.integers(2, 40)
    timbre = gain(rng.normal(0, 7, harmonics)) / np.arange(1, harmonics + 1) ** rng.uniform(0.3, 2)
    table = fft.irfft(np.r_[0, timbre * np.exp(6.3j * rng.random(harmonics))], 4096).astype(np.float32)
    beat, root = log_uniform(0.09, 3, rng), log_uniform(45, 900, rng)
    lengths = (beat * RATE * rng.choice([1, 1, 2, 3], int(samples / RATE / beat) + 1)).astype(int) + 1
    semitones = np.repeat(rng.integers(-7, 8, len(lengths)), lengths)[:samples].astype(np.float32)
    semitones += log_uniform(0.02, 1.5, rng) * wander(samples, log_uniform(0.3, 14, rng), rng)
    if rng.random() < 0.35:  # vibrato, or a siren's sweep
        turns = log_uniform(0.2, 8, rng) * (2 * np.pi / RATE)
        semitones += log_uniform(0.1, 5, rng) * np.sin(np.arange(samples, dtype=np.float32) * np.float32(turns))
    phase = np.cumsum(np.exp2(semitones / 12) * (root * 4096 / RATE), dtype=np.float64).astype(np.int64)
    age = (np.arange(samples) - np.repeat(np.cumsum(lengths) - lengths, lengths)[:samples]).astype(np.float32)
    envelope = np.minimum(1, age / log_uniform(30, 2000, rng)) * np.exp(-age * rng.uniform(0, 3) / beat / RATE)
    played = np.repeat(rng.random(len(lengths)) < rng.uniform(0.6, 1.2), lengths)[:samples]
    return normalised((table[phase & 4095] * envelope * played).astype(np.float32))


def _period(spectrum: Floats) -> int:
    """The pitch period of a vowel with this magnitude spectrum, in samples."""
    return RATE // 400 + int(fft.irfft(spectrum**2)[RATE // 400 : RATE // 70].argmax())


def drawled(speech: Floats, rng: Generator) -> Floats:
    """`speech` with one vowel drawn out, as in talk but never in reading: each of its periods comes several times."""
    size = RATE // 25
    frames = speech[: len(speech) // size * size].reshape(-1, size)
    lows = np.square(frames[:, : size // 8 * 8].reshape(len(frames), -1, 8).sum(axis=2)).sum(axis=1)[2:-2]
    if not lows.any():
        return speech
    vowels = 2 + np.flatnonzero(lows > 0.1 * lows.max())
    frame = vowels[-1 - rng.integers(min(len(vowels), 3))] if rng.random() < 0.4 else pick(vowels, rng)
    period = _period(np.abs(fft.rfft(frames[frame] * np.hanning(size), 2048)))
    count, start = 2 * size // period, frame * size - size // 2
    periods = speech[start : start + (count + 1) * period].reshape(-1, period)
    order = np.linspace(0, count, int(count + log_uniform(0.15, 0.7, rng) * RATE / period), endpoint=False).astype(int)
    fade = np.linspace(0, 1, period, dtype=np.float32)
    held = periods[np.r_[0, order[:-1] + 1]] * (1 - fade) + periods[order] * fade
    held = held.ravel() * (1 + 0.08 * wander(held.size, 40, rng))
    return np.concatenate([speech[:start], held, speech[start + count * period :]])


def hum(speech: Floats, rng: Generator) -> Floats:
    """An "um", "mm" or "mm-hm" in the voice of `speech`, as read speech has none: its loudest vowel, held."""
    size = RATE // 25
    frames = np.resize(speech, (max(len(speech) // size, 1), size))
    vowel = frames[np.argsort(frames.var(axis=1))[-1 - rng.integers(min(len(frames), 8))]] * np.hanning(size)
    spectrum = np.abs(fft.rfft(vowel, 2048))
    period = _period(spectrum)
    hertz = np.arange(1, period // 2) * RATE / period
    harmonics = np.interp(hertz, np.linspace(0, RATE / 2, len(spectrum)), maximum_filter1d(spectrum, 2048 // period))
    closed = harmonics / (1 + (hertz / rng.uniform(250, 500)) ** 2)  # the lips are shut
    angles = np.exp(6.3j * rng.random(len(hertz)))
    tables = [fft.irfft(np.r_[0, levels * angles], 4096) for levels in (harmonics, closed)]

    samples = int(log_uniform(0.25, 0.9, rng) * RATE)
    semitones = stretched(rng.normal(0, 1.2, rng.integers(2, 5)) - 2, samples) + 0.15 * wander(samples, 60, rng)
    phase = np.cumsum(np.exp2(semitones / 12) * (4096 / period)).astype(int) & 4095
    shut = stretched(pick([[0, 0], [0, 0, 1, 1], [1, 1], [1, 1]], rng), samples)
    envelope = stretched(pick([[0, 1, 1, 0.9, 0.8, 0.7, 0.5, 0], [0, 1, 0.9, 0.2, 0.9, 1, 0.7, 0]], rng), samples)
    sound = (tables[0][phase] * (1 - shut) + tables[1][phase] * shut) * (1 + 0.08 * wander(samples, 80, rng))
    return normalised((sound * envelope).astype(np.float32))
