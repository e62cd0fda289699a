"""Random noisy mixtures with their labels.

Waveforms are mixed, never band powers: a network trained on summed powers learns that artefact.
"""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from scipy import fft

from talkspurt.audio.spectra import BANDS, HOP, RATE, bands_of
from talkspurt.speech.live.features import STEP, LiveFeatures
from talkspurt.speech.mixtures import noise_gain
from talkspurt.speech.network.features import speech_features
from talkspurt.support.arrays import Flags, Floats
from training import processing, sounds
from training.corpus import Corpus
from training.sounds import log_uniform, pick
from training.speech import noises
from training.speech.talk import talk

_WITHOUT_SPEECH = 0.25  # share of mixtures; with few of them, music gets marked as speech
_WITH_DISTANT_VOICE = 0.1


class Mixture(NamedTuple):
    """Audio, and for each sample whether it is `speech`, whether any `voice` sounds, and whether that is `known`."""

    audio: Floats
    speech: Flags
    voice: Flags
    known: Flags


def examples(corpus: Corpus, rng: Generator) -> list[dict[str, np.ndarray]]:
    """32 mixtures of one length, with the features of both networks and each frame's share of each label."""
    frames = pick([64, 192, 512, 512, 512, 512, 512, 896], rng)  # short files are all edge
    made = []
    for _ in range(32):
        labels = mixture(corpus, frames * HOP, rng)._asdict()
        bands = bands_of(labels.pop("audio"))
        example = {name: np.count_nonzero(flags.reshape(-1, HOP), axis=1) / HOP for name, flags in labels.items()}
        example |= {"features": speech_features(bands), "live": _live_features(bands)}
        made.append({name: values.astype(np.float16) for name, values in example.items()})
    return made


def _live_features(bands: Floats) -> Floats:
    features, made = LiveFeatures(), np.empty((2, len(bands), BANDS), np.float32)
    for start in range(0, len(bands), STEP):
        features.step(bands[start : start + STEP])
        made[:, start : start + STEP] = features.values[:, STEP:]
    return made


def mixture(corpus: Corpus, samples: int, rng: Generator) -> Mixture:
    audio, voiceless = noises.noise(corpus, samples, rng)
    speech = voice = np.zeros(samples, bool)
    near, distant = None, rng.random() < _WITH_DISTANT_VOICE
    if rng.random() > (0.3 if distant else _WITHOUT_SPEECH):
        near, speech = talk(corpus, samples, rng)
    if speech.any():
        snr_db = rng.uniform(-8, 7) if rng.random() < 0.6 and not distant else rng.uniform(5, 45)
        if speech.sum() < min(samples / 4, 2 * RATE):  # lone words that drown would teach the network to guess
            snr_db = max(snr_db, rng.uniform(0, 12))
        draw = rng.random()
        room = noises.room(corpus, rng) if draw < 0.4 else None
        if draw > 0.86 and snr_db > 3:  # far from the microphone, but plain to hear
            room = noises.room(corpus, rng, rng.uniform(-16, 0))
        near = sounds.filtered(near, rng.uniform(0, 6), rng, room)
        audio = audio * np.float32(noise_gain(near, audio, snr_db) * (rng.random() < 0.96 or distant))
    if distant:
        far, voice = talk(corpus, samples, rng)
    if voice.any():
        far = noises.from_afar(far, corpus, rng)
        if speech.any():
            scale = noise_gain(near, far, rng.uniform(20, 34))
            # Where it drowns, nobody can tell.
            voiceless &= scale >= noise_gain(audio, far, 7)
            voice &= voiceless
        else:  # only steady noise makes a voice faint; between other sounds it would be plain to hear
            steady = sounds.filtered(sounds.white_noise(samples, rng), 3, rng)
            audio = sounds.normalised(steady) + sounds.normalised(audio) * sounds.gain(rng.uniform(-20, 0))
            scale = noise_gain(audio, far, rng.uniform(3, 12))
        audio = audio + far * np.float32(scale)
    if speech.any():
        audio = audio + near
    return Mixture(_recorded(audio, rng), speech, speech | voice, speech | voice | voiceless)


def _recorded(audio: Floats, rng: Generator) -> Floats:
    """The mixture as some device would store it."""
    audio = audio / (np.abs(audio).max() + np.float32(1e-9))
    if rng.random() < 0.22:
        spectrum = fft.rfft(audio)
        high = rng.uniform(3300, 3900) if rng.random() < 0.6 else rng.uniform(2500, 7800)
        low = log_uniform(40, 400, rng)
        audio = fft.irfft(spectrum * sounds.band_pass(len(spectrum), low, high, pick([4, 8, 24], rng)))
    for chance, process in [
        (0.07, processing.suppressor),
        (0.07, processing.automatic_gain),
        (0.02, processing.gate),
        (0.04, processing.lossy_codec),
    ]:
        if rng.random() < chance:
            audio = process(audio, rng)
    peak = np.abs(audio).max() + np.float32(1e-9)
    if rng.random() < 0.05:
        audio = np.clip(audio * (log_uniform(1.5, 12, rng) / peak), -1, 1)
    elif rng.random() < 0.08:  # very quiet, or stored with few bits
        steps = log_uniform(25, 400, rng)
        audio = np.rint(audio * (steps / peak)) / np.float32(steps)
    return audio
