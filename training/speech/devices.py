"""What microphones, telephones, radios and files do to a mixture."""

import io

import numpy as np
import soundfile
import soxr
from numpy.random import Generator
from scipy import fft

from talkspurt.audio.spectra import RATE
from talkspurt.support.arrays import Floats
from training import processing, sounds
from training.sounds import gain, log_uniform, pick

_TELEPHONE_RATE = 8000  # Hz


def recorded(audio: Floats, rng: Generator, *, clear: bool) -> Floats:
    """The mixture as some device would store it. The harshest devices take only a `clear` one."""
    audio = _at_peak(audio, 1)
    for chance, process in [(0.05, processing.suppressor), (0.07, processing.automatic_gain), (0.02, processing.gate)]:
        if rng.random() < chance:
            audio = process(audio, rng)
    draw = rng.random()
    if draw < 0.16:
        audio = telephone(audio, rng)
    elif draw < 0.19:
        audio = processing.lossy_codec(audio, rng)
    elif draw < 0.25:
        audio = band(audio, log_uniform(40, 400, rng), rng.uniform(2500, 7800), pick([4, 8, 24], rng))
    elif draw < 0.3 and clear:
        audio = _radio(audio, rng)
    elif draw < 0.33 and clear:
        audio = band(audio, log_uniform(500, 2200, rng), 8000, pick([2, 4, 8], rng))
    if rng.random() < 0.06:
        return np.clip(_at_peak(audio, log_uniform(1.5, 24, rng)), -1, 1)
    if rng.random() < 0.07:  # very quiet, or stored with few bits
        steps = log_uniform(25, 400, rng)
        return np.rint(_at_peak(audio, steps)) / np.float32(steps)
    return audio


def telephone(audio: Floats, rng: Generator) -> Floats:
    narrow = soxr.resample(audio, RATE, _TELEPHONE_RATE)
    if rng.random() < 0.7:  # the filter is laid out for RATE, so its frequencies are doubled
        narrow = band(narrow, 2 * rng.uniform(150, 400), 2 * rng.uniform(3200, 3900), pick([4, 8], rng))
    if codec := pick([None, "ULAW", "ULAW", "ALAW", "GSM610", "GSM610"], rng):
        narrow = coded(_at_peak(narrow, log_uniform(0.05, 0.95, rng)), codec)
    return soxr.resample(narrow, _TELEPHONE_RATE, RATE)


def coded(narrow: Floats, codec: str) -> Floats:
    """Telephone audio after one of libsndfile's codecs."""
    file = io.BytesIO()
    soundfile.write(file, narrow, _TELEPHONE_RATE, codec, format="WAV")
    file.seek(0)
    return soundfile.read(file, len(narrow), dtype="float32")[0]


def _radio(audio: Floats, rng: Generator) -> Floats:
    """Narrow, peaky and overdriven, with static that fades in and out."""
    low, high = rng.uniform(200, 700), rng.uniform(2000, 3400)
    sent = sounds.normalised(band(sounds.filtered(audio, 7, rng), low, high, 2))
    sent = np.tanh(sent * log_uniform(0.3, 8, rng)) * gain(rng.uniform(0, 3) * sounds.wander(len(audio), 2, rng))
    static = sounds.white_noise(len(audio), rng) * gain(2 * sounds.wander(len(audio), 1, rng) - rng.uniform(4, 35))
    return band(sounds.normalised(sent) + static, low, high, pick([3, 8], rng))


def band(audio: Floats, low: float, high: float, order: int) -> Floats:
    size = fft.next_fast_len(len(audio), real=True)
    spectrum = fft.rfft(audio, size)
    return fft.irfft(spectrum * sounds.band_pass(len(spectrum), low, high, order), size)[: len(audio)]


def _at_peak(audio: Floats, peak: float) -> Floats:
    return audio * np.float32(peak / (max(audio.max(), -audio.min()) + 1e-12))
