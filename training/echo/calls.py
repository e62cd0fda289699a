"""Random calls with a voice agent: what it plays, and what its microphone hears."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from scipy.ndimage import maximum_filter1d

from talkspurt.audio.spectra import HOP, RATE
from talkspurt.support.arrays import Floats
from training import sounds
from training.echo.paths import echo_of
from training.sounds import gain, normalised, pick
from training.speech import devices, noises
from training.speech.mixtures import drawn
from training.speech.sources import Sources
from training.speech.talk import Part, talk

_AGENT_STYLES = {"read": 0.75, "acted": 0.15, "unscripted": 0.1}
_USER_STYLES = {"read": 0.5, "words": 0.17, "acted": 0.12, "unscripted": 0.15, "shout": 0.04, "whisper": 0.02}
_PLAYED = {"speech": 0.76, "music": 0.12, "both": 0.05, "noise": 0.07}


class Call(NamedTuple):
    """`microphone` is what a device made of the `echo`, the `noise` and the `user`."""

    playback: Floats
    microphone: Floats
    echo: Floats
    noise: Floats
    user: Part


def calls(sources: Sources, count: int, samples: int, rng: Generator) -> Iterator[Call]:
    """Each begins as the playback does. Parts take longer to make than to mix, so each serves in a few calls."""
    playbacks = [_playback(sources, samples, rng) for _ in range(-(-count // 2))]
    users = [_user(sources, samples, rng) for _ in range(-(-count // 2))]
    backgrounds = [_noise(sources, samples, rng) for _ in range(-(-count // 3))]
    for index in range(count):
        playback, user = playbacks[index // 2], users[index % len(users)]
        if rng.random() < 0.2:
            user = _paused(user, 0, int(rng.uniform(0.1, 1.3) * len(user.spoken)))
        echo_db = rng.uniform(-3, 16) if rng.random() < 0.6 else rng.uniform(-30, 22)
        echo = echo_of(playback, sources.corpus, rng) * gain(echo_db)
        echo *= rng.random() > 0.17  # or else headphones
        background, least_snr_db = pick(backgrounds, rng)
        snr_db = 120 if rng.random() < 0.08 else rng.uniform(least_snr_db, 38)
        noise = np.roll(background, rng.integers(samples)) * gain(-snr_db)
        microphone = user.audio + echo + noise
        if rng.random() < 0.7:
            microphone = devices.recorded(microphone, rng, clear=False)
        yield Call(playback, microphone, echo, noise, user)


def _playback(sources: Sources, samples: int, rng: Generator) -> Floats:
    kind = drawn(_PLAYED, rng)
    if kind == "music":
        played = noises.music(sources, samples, rng)
    elif kind == "noise":
        played = sounds.notes(samples, rng) if rng.random() < 0.4 else noises.noise(sources, samples, rng).audio
    else:
        played = _agent(sources, samples, rng)
    if kind == "both":
        played = played + noises.music(sources, samples, rng) * gain(rng.uniform(-25, -3))
    if rng.random() < 0.25:  # cut off, as when the user interrupts
        start = int(rng.integers(RATE, samples))
        played = played.copy()
        played[start : start + int(rng.uniform(0.3, 2) * RATE)] = 0
    if rng.random() < 0.2:  # dither or comfort noise, which may come first
        wait = int(rng.uniform(0, 3) * RATE)
        played = np.pad(played, (wait, 0))[:samples] + sounds.white_noise(samples, rng) * gain(rng.uniform(-80, -40))
    return devices.telephone(played, rng) if rng.random() < 0.1 else played


def _agent(sources: Sources, samples: int, rng: Generator) -> Floats:
    """Mostly with digital silence between sentences, as from a synthesiser."""
    spoken = np.zeros(0)
    while spoken.sum() < samples / HOP / 3:
        ((audio, spoken, _, _),) = talk(sources, [drawn(_AGENT_STYLES, rng)], samples, rng, laughs=0)
    sounding = maximum_filter1d(spoken > 0, int(rng.integers(3, 25)))
    if rng.random() < 0.7:
        audio = audio * np.repeat(sounding, HOP)
    return normalised(np.roll(audio, int(rng.integers(HOP)) - HOP * sounding.argmax()))


def _user(sources: Sources, samples: int, rng: Generator) -> Part:
    (part,) = talk(sources, [drawn(_USER_STYLES, rng)], samples, rng, brief=pick([0, 0, 0, 0, 1.5], rng), laughs=0.02)
    if rng.random() < 0.6:  # users mostly listen, so one sentence is no sign that another will follow
        ends = np.flatnonzero(np.diff(maximum_filter1d(part.spoken > 0, 9).astype(int)) < 0)
        part = _paused(part, pick(ends[:3], rng), int(rng.uniform(2, 7) * RATE / HOP)) if len(ends) else part
    room = noises.room(sources.corpus, rng) if rng.random() < 0.55 else None
    return part._replace(audio=normalised(sounds.filtered(part.audio, rng.uniform(0, 6), rng, room)))


def _paused(part: Part, at: int, frames: int) -> Part:
    """The same talk, with so many frames of silence from frame `at`."""
    audio, spoken, unsure = (
        np.concatenate([values[: at * size], np.zeros(frames * size, values.dtype), values[at * size :]])[: len(values)]
        for values, size in zip(part[:3], (HOP, 1, 1), strict=True)
    )
    return Part(audio, spoken, unsure, part.style)


def _noise(sources: Sources, samples: int, rng: Generator) -> tuple[Floats, float]:
    """A noise, and the decibels by which it should at least lie under the user."""
    if rng.random() < 0.35:
        return noises.room_tone(sources.corpus, samples, rng), 5
    noise = noises.noise(sources, samples, rng)
    return noise.audio, 0 if noise.voiceless else 20
