"""Whispers, shouts, song and laughter, made from calm speech with a source-filter vocoder.

Real recordings of these are scarce. Each keeps an utterance's spectral envelopes, and changes their pace, their tilt
and what excites them.
"""

from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.random import Generator
from scipy import fft, ndimage

from talkspurt.audio.spectra import HANN, RATE, WINDOW
from talkspurt.support.arrays import Floats
from training.sounds import equaliser, gain, log_uniform, pick, stretched, wander, white_noise

_HOP = WINDOW // 4  # samples
_FRAME_RATE = RATE / _HOP
_HERTZ = np.fft.rfftfreq(WINDOW, 1 / RATE).astype(np.float32)
_PERIODS = slice(RATE // 450, RATE // 70)  # samples
_SCALE = np.array([0, 2, 4, 5, 7, 9, 11, 12, 14])  # semitones


class Voice(NamedTuple):
    """For each frame: the magnitudes without their harmonics, the pitch in hertz, and how voiced it is, 0 to 1."""

    envelopes: Floats
    pitch: Floats
    voicing: Floats

    def at(self, frames: np.ndarray) -> "Voice":
        return Voice(*(values[frames.astype(int)] for values in self))

    def vowels(self) -> Floats:
        """Near 1 in the loud, voiced frames."""
        levels = np.linalg.norm(self.envelopes, axis=1)
        return ndimage.uniform_filter1d(self.voicing * np.minimum(3 * levels / (levels.max() + 1e-9), 1), 5)

    def paced(self, stretch: np.ndarray) -> np.ndarray:
        """The frames to play, if each is to last `stretch` times as long."""
        ends = np.cumsum(stretch)
        return np.searchsorted(ends, np.arange(int(ends[-1])))


def analysed(speech: Floats) -> Voice:
    powers = np.abs(fft.rfft(_frames(speech), 2 * WINDOW)).astype(float) ** 2
    lows = fft.irfft(powers * (np.abs(np.arange(WINDOW + 1) - 48) < 44))[:, :WINDOW]  # 60 to 1400 Hz
    taper = np.correlate(HANN, HANN, "full")[WINDOW - 1 :] / np.sum(HANN**2)
    likeness = (lows / (lows[:, :1] + 1e-12) / np.maximum(taper, 0.3) ** 0.8)[:, _PERIODS]
    periods = ndimage.median_filter(_PERIODS.start + likeness.argmax(axis=1), 7)
    low_share = powers[:, :96].sum(axis=1) / (powers.sum(axis=1) + 1e-12)
    voicing = np.clip(4 * likeness.max(axis=1) - 1.4, 0, 1) * np.minimum(4 * low_share, 1)
    voicing = ndimage.uniform_filter1d(ndimage.median_filter(voicing, 5), 3)
    voiced = np.flatnonzero(voicing >= min(0.6, voicing.max()))
    usual = np.median(periods[voiced])
    periods = np.interp(np.arange(len(periods)), voiced, periods[voiced].clip(usual / 1.5, usual * 1.5))
    # Fading the autocorrelation out before one period smooths the harmonics away.
    lags = np.minimum(np.arange(2 * WINDOW), np.arange(2 * WINDOW, 0, -1))
    smooth = fft.rfft(fft.irfft(powers) * np.exp(-0.5 * (lags / (0.33 * periods[:, None])) ** 2)).real[:, ::2]
    return Voice(*(values.astype(np.float32) for values in (np.sqrt(np.abs(smooth)), RATE / periods, voicing)))


def deliberate(voice: Voice, rng: Generator) -> Voice:
    """As in a stage whisper: long, strong vowels with sharp formants, and weaker consonants."""
    voice = voice.at(voice.paced(1 + log_uniform(0.2, 2, rng) * voice.vowels()))
    broad = ndimage.uniform_filter1d(voice.envelopes, 33, axis=1) + 1e-9  # over 1 kHz
    sharp = voice.envelopes * (voice.envelopes / broad) ** rng.uniform(0.2, 1.3)
    strong = gain(rng.uniform(0, 10) * voice.voicing)[:, None] * _tilt(rng.uniform(0, 3) * voice.voicing)
    return voice._replace(envelopes=ndimage.uniform_filter1d(sharp, 3, axis=0) * strong)


def whispered(voice: Voice, rng: Generator) -> Floats:
    """No pitch, little below the first formant, and vowels hardly louder than consonants."""
    voice = voice.at(voice.paced(np.full(len(voice.pitch), rng.uniform(0.95, 1.3))))
    thin = (1 + (log_uniform(300, 1100, rng) / (_HERTZ + 1)) ** (2 * pick([1, 2, 2, 3], rng))) ** -0.5
    lifted = _tilt(rng.uniform(0, 5) * voice.voicing) * gain(-rng.uniform(0, 10) * voice.voicing)[:, None]
    envelopes = _raised(voice.envelopes, rng.uniform(0, 160)) * thin * lifted
    return _spoken(Voice(envelopes, voice.pitch, voice.voicing * pick([0, 0, 0, 0.15], rng)), 3000, rng)


def shouted(voice: Voice, rng: Generator) -> Floats:
    """A high, flat and rough pitch, long and loud vowels, an open mouth, and a weak fundamental."""
    voice = voice.at(voice.paced(rng.uniform(0.8, 1.1) + log_uniform(0.1, 1.5, rng) * voice.vowels()))
    height = min(np.median(voice.pitch) * rng.uniform(1.4, 2.6), rng.uniform(420, 620))
    pitch = height * (ndimage.uniform_filter1d(voice.pitch, 7) / np.median(voice.pitch)) ** rng.uniform(0.4, 1.1)
    pressed = (1 + (rng.uniform(300, 800) / (_HERTZ + 1)) ** 2) ** -0.5 * (1 + (_HERTZ / 4500) ** 4) ** -0.5
    lifted = _tilt(rng.uniform(1, 6) * voice.voicing) * gain(rng.uniform(2, 10) * voice.voicing)[:, None]
    envelopes = _raised(voice.envelopes, rng.uniform(30, 220)) * pressed * lifted
    rough = log_uniform(0.05, 1.2, rng)
    sound = _spoken(Voice(envelopes, pitch, voice.voicing), log_uniform(2000, 8000, rng), rng, rough)
    return np.tanh(sound * log_uniform(0.3, 4, rng))


def sung(voice: Voice, rng: Generator) -> Floats:
    """Each syllable on a note of a scale, with its vowel held, and with glides and vibrato."""
    vowels = voice.vowels()
    starts = np.diff((vowels > 0.45).astype(int), prepend=0) > 0
    syllables = np.cumsum(starts | (rng.random(len(vowels)) < 0.03))
    holds = log_uniform(0.8, 4, rng) * rng.choice([0.5, 1, 1, 2, 4], syllables[-1] + 1)
    steps = np.cumsum(rng.integers(-2, 3, len(holds))) + rng.integers(len(_SCALE))
    notes = _SCALE[np.abs((steps + 8) % 16 - 8)]
    frames = voice.paced(1 + holds[syllables] * np.clip(2.5 * vowels - 0.5, 0, 1))[: int(9 * _FRAME_RATE)]
    semitones = ndimage.uniform_filter1d(notes[syllables[frames]].astype(float), int(rng.integers(4, 16)))
    turns = np.arange(len(frames)) * (2 * np.pi * rng.uniform(4.5, 6.5) / _FRAME_RATE)
    semitones += rng.uniform(0, 0.8) * np.sin(turns) * stretched(rng.random(8), len(frames))
    semitones += 0.2 * stretched(rng.standard_normal(len(frames) // 15 + 2), len(frames))
    pitch = np.median(voice.pitch) * rng.uniform(0.85, 1.6) * np.exp2(semitones / 12)
    held = voice.at(frames)
    envelopes = ndimage.uniform_filter1d(held.envelopes, 3, axis=0) * _tilt(rng.uniform(-1, 3) * held.voicing)
    return _spoken(Voice(envelopes, pitch, held.voicing), log_uniform(2500, 9000, rng), rng, rng.uniform(0, 0.15))


def laughed(voice: Voice, rng: Generator) -> Floats:
    """One vowel in breathy pulses, about five a second, that fall in pitch and level."""
    count = int(rng.uniform(0.5, 2) * _FRAME_RATE)
    vowel = pick(np.argsort(voice.vowels())[-25:], rng)
    held = voice.at(np.clip(vowel + 4 * stretched(rng.standard_normal(5), count), 0, len(voice.pitch) - 1))
    phases = np.cumsum(rng.uniform(3.8, 6.5) * (1 + 0.15 * stretched(rng.standard_normal(6), count))) / _FRAME_RATE % 1
    pulses = np.exp(-0.5 * ((phases - 0.4) / rng.uniform(0.1, 0.2)) ** 2)
    fall = np.linspace(0, 1, count)
    pitch = held.pitch * rng.uniform(1.2, 2.2) * (1 - rng.uniform(0, 0.35) * fall) * (1.1 - 0.25 * phases)
    levels = (pulses + rng.uniform(0.03, 0.25)) * gain(-rng.uniform(0, 14) * fall + 3 * rng.random(count))
    envelopes = (
        _raised(held.envelopes, rng.uniform(0, 200)) * levels[:, None] * _tilt(np.full(count, rng.uniform(0, 4)))
    )
    voicing = np.minimum(pulses * rng.uniform(0, 2.5), 1)
    return _spoken(Voice(envelopes, pitch, voicing), log_uniform(1000, 4000, rng), rng, rng.uniform(0.1, 0.6))


def _frames(sound: np.ndarray) -> np.ndarray:
    return sliding_window_view(np.pad(sound, WINDOW // 2), WINDOW)[: len(sound) : _HOP] * HANN


def _tilt(db_per_octave: np.ndarray) -> Floats:
    """(frames, bins) gains that turn about 700 Hz, and level out above 3 kHz."""
    return gain(db_per_octave[:, None] * np.log2(_HERTZ.clip(150, 3000) / 700))


def _raised(envelopes: Floats, hertz: float) -> Floats:
    """The first formant higher by about `hertz`, and the second by less."""
    sources = _HERTZ - hertz * np.interp(_HERTZ, [0, 500, 900, 3000], [0, 1, 1, 0])
    return envelopes[:, np.rint(sources / _HERTZ[1]).astype(int)]


def _spoken(voice: Voice, breathy_hertz: float, rng: Generator, rough: float = 0) -> Floats:
    """The sound of `voice`, with a peak of 1. Noise outweighs the harmonics above `breathy_hertz`."""
    samples = len(voice.pitch) * _HOP
    pitch = stretched(np.r_[voice.pitch, voice.pitch[-1]], samples) * (1 + 0.04 * rough * wander(samples, 150, rng))
    phase = np.cumsum(pitch, dtype=float) * (np.pi / RATE) + 1e-3
    harmonics = np.floor(0.49 * RATE / pitch)
    pulses = (np.sin((2 * harmonics + 1) * phase) / np.sin(phase) - 1) / np.sqrt(2 * harmonics)
    pulses *= 1 + rough * 0.5 * np.cos(phase) * wander(samples, 6, rng)  # every other pulse differs
    periodic = voice.voicing.clip(0, 0.998)[:, None] / (1 + (_HERTZ / breathy_hertz) ** 3)
    spectra = fft.rfft(_frames(pulses.astype(np.float32))) * np.sqrt(periodic)
    spectra += fft.rfft(_frames(white_noise(samples, rng))) * np.sqrt(1 - periodic)
    quarters = (fft.irfft(spectra * voice.envelopes * equaliser(len(_HERTZ), 2, rng)) * HANN).reshape(-1, 4, _HOP)
    sound = sum(np.pad(quarters[:, part], ((part, 3 - part), (0, 0))) for part in range(4)).ravel()[WINDOW // 2 :]
    return (sound / (np.abs(sound).max() + 1e-20)).astype(np.float32)
