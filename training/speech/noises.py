"""Random noise to mix with speech, much of it chosen or made to be mistaken for a voice."""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from scipy import fft
from scipy.ndimage import uniform_filter1d

from talkspurt.audio.spectra import RATE
from talkspurt.support.arrays import Floats
from training import sounds
from training.corpus import Clip, Corpus
from training.sounds import gain, log_uniform, normalised, pick
from training.speech.sources import Sources

_KINDS = {
    "music": 0.24, "machine": 0.11, "nature": 0.07, "animal": 0.17, "human": 0.14,
    "domestic": 0.1, "ambient": 0.04, "impact": 0.05, "signal": 0.04, "babble": 0.04,
}  # fmt: skip
_CROWD = 7  # voices; among fewer, it is left open whether one can be made out


class Noise(NamedTuple):
    audio: Floats
    voiceless: bool  # whether it is certain that no single voice can be heard in it
    human: bool  # whether it is mainly someone's coughs, laughs or cries


def room(corpus: Corpus, rng: Generator, direct_db: float | None = None) -> Floats:
    """A measured response as if heard from nearer or farther, or with its direct sound `direct_db` over the rest."""
    response = pick(corpus.responses, rng).samples(0, RATE)
    if direct_db is None:
        response[80:] *= gain(rng.uniform(-12, 3))
    else:
        response[:80] *= gain(direct_db) * np.linalg.norm(response[80:]) / np.linalg.norm(response[:80])
    return response[24:]  # the direct sound comes 2 ms in


def from_afar(sound: Floats, corpus: Corpus, rng: Generator) -> Floats:
    """`sound` across a large room or through a door: reverberant, and mostly dull."""
    response = room(corpus, rng, rng.uniform(-25, -3))
    spectrum = fft.rfft(response, RATE)
    dull = sounds.band_pass(len(spectrum), log_uniform(40, 250, rng), log_uniform(600, 6000, rng), pick([1, 2], rng))
    return sounds.filtered(sound, 4, rng, np.roll(fft.irfft(spectrum * dull), 32))


def noise(sources: Sources, samples: int, rng: Generator) -> Noise:
    """A few layers of noise, with unit power."""
    corpus, draw = sources.corpus, rng.random()
    voiceless, human = True, 0.08 <= draw < 0.2
    if draw < 0.08:
        talkers = round(log_uniform(5, 16, rng))
        mixed, voiceless = murmur(corpus, samples, talkers, rng), talkers >= _CROWD
    elif human:
        clips = pick(
            [sources.bodily, sources.bodily, sources.bodily, sources.laughs, sources.cries, sources.cries], rng
        )
        mixed, voiceless = outbursts(clips, samples, rng), clips is not sources.cries
    else:
        mixed = _layer(sources, samples, rng)
    while rng.random() < 0.33:
        mixed = mixed + _layer(sources, samples, rng) * gain(rng.uniform(-25, 3) - 12 * human)
    if rng.random() < 0.65:
        mixed = sounds.filtered(mixed, rng.uniform(0, 8), rng, room(corpus, rng) if rng.random() < 0.3 else None)
    if rng.random() < 0.4:
        mixed = normalised(mixed) + sounds.white_noise(samples, rng) * gain(rng.uniform(-60, -20))
    return Noise(normalised(mixed), voiceless, human)


def room_tone(corpus: Corpus, samples: int, rng: Generator) -> Floats:
    """The steady noise of a quiet room, often with rumble, rustling and knocks."""
    tone = sounds.coloured_noise(samples, rng)
    if rng.random() < 0.4:
        swell = gain(rng.uniform(0, 6) * sounds.wander(samples, log_uniform(0.5, 8, rng), rng))
        rumble = sounds.at_speed(sounds.white_noise(samples // 16, rng), log_uniform(0.008, 0.05, rng))[:samples]
        tone += normalised(rumble * swell) * gain(rng.uniform(-5, 10))
    if rng.random() < 0.6:
        clips = corpus.noises_by_kind[pick(["domestic", "impact", "human", "ambient", "machine"], rng)]
        tone = normalised(tone) + sounds.recorded_noise(clips, samples, rng) * gain(rng.uniform(-20, 0))
    return normalised(tone)


def music(sources: Sources, samples: int, rng: Generator) -> Floats:
    clips = sources.electronic if rng.random() < 0.25 else sources.corpus.noises_by_kind["music"]
    return sounds.recorded_noise(clips, samples, rng)


def _layer(sources: Sources, samples: int, rng: Generator) -> Floats:
    corpus, draw = sources.corpus, rng.random()
    if draw < 0.6:
        layer = sounds.recorded_noise(_clips(corpus, rng), samples, rng, speeds=(0.45, 2))
        if rng.random() < 0.03:
            layer = layer * _syllables(corpus, samples, rng)
    elif draw < 0.68:
        layer = _events(_clips(corpus, rng), samples, rng)
    elif draw < 0.73:
        layer = sounds.babble(corpus, samples, round(log_uniform(_CROWD, 24, rng)), rng)
    elif draw < 0.8:
        layer = _played(samples, rng)
    elif draw < 0.87:
        layer = sounds.recorded_noise(sources.electronic, samples, rng)
    else:
        layer = room_tone(corpus, samples, rng) if rng.random() < 0.4 else sounds.coloured_noise(samples, rng)
    if rng.random() < (0.4 if draw >= 0.87 else 0.12):
        layer = layer * gain(rng.uniform(1, 7) * sounds.wander(samples, log_uniform(0.3, 12, rng), rng))
    if rng.random() < 0.08:  # starts or stops abruptly
        layer[slice(*sorted(rng.integers(-samples // 2, samples * 3 // 2, 2).clip(0)))] *= gain(-rng.uniform(10, 60))
    return normalised(layer)


def _clips(corpus: Corpus, rng: Generator) -> list[Clip]:
    return corpus.noises_by_kind[rng.choice(list(_KINDS), p=list(_KINDS.values()))]


def murmur(corpus: Corpus, samples: int, talkers: int, rng: Generator) -> Floats:
    """A café: distant voices that come and go in the mix, and clatter."""
    speed = log_uniform(0.85, 1.25, rng)
    length = int(samples * speed) + 64
    crowd = sounds.babble(corpus, length, talkers - 2, rng) * np.float32(np.sqrt(talkers - 2))
    for _ in range(2):
        crowd += sounds.babble(corpus, length, 1, rng) * gain(3 * sounds.wander(length, 0.7, rng))
    heard = normalised(from_afar(sounds.at_speed(crowd, speed)[:samples], corpus, rng))
    if rng.random() < 0.6:
        clatter = _events(corpus.noises_by_kind[pick(["domestic", "impact", "human"], rng)], samples, rng)
        heard += normalised(clatter) * gain(rng.uniform(-15, 3))
    return heard


def _events(clips: list[Clip], samples: int, rng: Generator) -> Floats:
    """Sounds as brief as words, over a quiet background."""
    layer = sounds.coloured_noise(samples, rng) * gain(rng.uniform(-50, -10))
    usual_gap, at = log_uniform(0.05, 2.5, rng) * RATE, int(rng.integers(min(samples // 2, RATE)))
    clips = [pick(clips, rng) for _ in range(rng.integers(1, 4))]
    while at < samples:
        event = sounds.recorded_noise(clips, int(log_uniform(0.12, 1.2, rng) * RATE), rng, speeds=(0.45, 2))
        fades = sounds.stretched(np.r_[0, np.ones(rng.integers(2, 12)), 0], len(event))
        layer[at : at + len(event)] += (event * fades * gain(rng.normal(0, 5)))[: samples - at]
        at += len(event) + int(rng.exponential(usual_gap))
    return layer


def outbursts(clips: list[Clip], samples: int, rng: Generator) -> Floats:
    """Whole coughs, laughs or cries, as someone near the microphone makes them."""
    layer = sounds.coloured_noise(samples, rng) * gain(rng.uniform(-60, -15))
    usual_gap, at = log_uniform(0.2, 2, rng) * RATE, int(rng.integers(min(samples // 2, RATE)))
    while at < samples:
        event = sounds.at_speed(pick(clips, rng).samples(0, 5 * RATE), log_uniform(0.7, 1.4, rng))
        layer[at : at + len(event)] += (normalised(event) * gain(rng.normal(0, 5)))[: samples - at]
        at += len(event) + int(rng.exponential(usual_gap))
    return normalised(layer)


def _syllables(corpus: Corpus, samples: int, rng: Generator) -> Floats:
    """The loudness curve of someone talking: rhythm alone does not make speech."""
    curve = uniform_filter1d(np.abs(sounds.babble(corpus, samples, 1, rng)), int(rng.integers(300, 1200)))
    return np.maximum(curve, 0) ** np.float32(rng.uniform(0.5, 1)) + np.float32(0.01)


def _played(samples: int, rng: Generator) -> Floats:
    """One to three synthetic parts, often through resonances like those of a horn or a throat."""
    parts = sounds.notes(samples, rng)
    while rng.random() < 0.3:
        parts = parts + sounds.notes(samples, rng) * gain(rng.uniform(-12, 0))
    if rng.random() < 0.5:
        parts = parts + np.abs(parts) * sounds.white_noise(samples, rng) * gain(rng.uniform(-35, -8))
        time = np.arange(256) / RATE
        rings = [np.exp(-time * rng.uniform(250, 900)) * np.sin(time * log_uniform(1500, 20000, rng)) for _ in range(3)]
        parts = sounds.filtered(parts, 2, rng, np.sum(rings, axis=0, dtype=np.float32))
    return parts
