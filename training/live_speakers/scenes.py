"""Simulated conversations with a microphone for each talker, and what happens to the tracks of a live show."""

from dataclasses import replace

import numpy as np
from numpy.random import Generator

from talkspurt.audio.spectra import RATE
from talkspurt.speech.mixtures import active_power
from talkspurt.support.arrays import Flags, Floats
from training import sounds
from training.corpus import Corpus
from training.rooms import acoustics, faults
from training.rooms.layout import WORN, draw_layout
from training.rooms.outbursts import KINDS
from training.rooms.scene import Scene, in_room
from training.rooms.setup import Setup, random_setup
from training.sounds import gain, log_uniform, pick

_ORDINARY = 0.45  # share of the scenes in good rooms, which teach the edges of words
_MOST_TRACKS = 8
_COUGHS = 5  # of each talker in a minute


def draw_setup(rng: Generator) -> Setup:
    """Crowded scenes cost the most and teach little more, so they are few and short."""
    while True:
        setup = _ordinary(rng) if rng.random() < _ORDINARY else _worn(rng)
        if setup.microphones <= 4 or (setup.microphones <= _MOST_TRACKS and rng.random() < 0.15):
            seconds = pick([32, 50, 50, 75], rng) if setup.microphones <= 4 else 32
            return replace(setup, seconds=seconds, least_speech=pick([0, 0, 2], rng), codec=setup.codec / 2)


def _worn(rng: Generator) -> Setup:
    while not (setup := random_setup(rng)).worn:
        pass
    return setup


def _ordinary(rng: Generator) -> Setup:
    talkers = pick([1, 2, 2, 2, 2, 3, 3, 4, 4, 6], rng)
    return Setup(
        pick(["headsets", "headsets", "headsets", "lapels", "lapels", "desks"], rng),
        talkers,
        max(talkers, 2),
        t60=rng.uniform(0.2, 0.7),
        snr_db=rng.uniform(22, 55),
        movement=pick([0, 0, 0.04, 0.08], rng),
        automatic_gain=pick([0, 0, 0, 1], rng),
        directional=0.15,
    )


def with_coughs(setup: Setup) -> Setup:
    """The talkers also cough, sneeze and, in unkind scenes, breathe on their microphones."""
    return replace(setup, outbursts=_COUGHS, outburst_kinds={"cough": KINDS["cough"]})


def without_speech(corpus: Corpus, rng: Generator) -> tuple[Setup, Scene]:
    """Noises from the talkers' own places, so that nothing but their sound tells them from speech."""
    count = pick([2, 2, 3], rng)
    setup = Setup(pick(list(WORN), rng), count, count, seconds=25, t60=rng.uniform(0.2, 0.7), hiss=0.3)
    dry = np.zeros((count, int(setup.seconds * RATE)), np.float32)
    at = rng.integers(RATE)
    while at < dry.shape[1]:
        sound = _event(corpus, rng)[: dry.shape[1] - at]
        dry[rng.integers(count), at : at + len(sound)] += sound * gain(rng.normal(0, 6))
        at += len(sound) + rng.integers(RATE)
    layout = draw_layout(setup.layout, count, count, setup.t60, 0.2, rng)
    heard = in_room(setup, layout, list(dry), None, rng, acoustics.responses)
    tracks = np.stack([faults.recorded(track, None, None, setup, corpus, rng) for track in heard])
    return setup, Scene(tracks * gain(rng.uniform(-8, 8, (count, 1))), [], layout.distances())


def _event(corpus: Corpus, rng: Generator) -> Floats:
    clips = corpus.noises_by_kind["human"] if rng.random() < 0.6 else corpus.noises
    sound = sounds.recorded_noise(clips, int(log_uniform(0.3, 3, rng) * RATE), rng)
    return sound * np.hanning(len(sound)).astype(np.float32) ** 0.3


def add_events(tracks: Floats, corpus: Corpus, rng: Generator) -> None:
    """Coughs, breaths and other sounds that start at one microphone, and so come first and loudest there."""
    levels = np.sqrt([active_power(track + 1e-9) for track in tracks], dtype=np.float32)
    bleed = gain(rng.uniform(-35, -6, (len(tracks), len(tracks))))
    for _ in range(rng.poisson(tracks.shape[1] / RATE / 3.5)):
        sound = _event(corpus, rng) * gain(rng.uniform(-25, 3))
        source, at = rng.integers(len(tracks)), rng.integers(tracks.shape[1] - len(sound) - RATE // 100)
        for index, track in enumerate(tracks):
            late, share = (0, 1) if index == source else (rng.integers(20, RATE // 100), bleed[source, index])
            track[at + late : at + late + len(sound)] += sound * (share * levels[index])


def mishandle(tracks: Floats, rng: Generator) -> Flags:
    """Set gains far apart, change them, and mute tracks or pull their plugs. Gives the samples that are off."""
    off, samples = np.zeros(tracks.shape, bool), tracks.shape[1]
    for track, muted in zip(tracks, off, strict=True):
        track *= gain(rng.uniform(-8, 8))
        if rng.random() < 0.25:
            track[rng.integers(samples) :] *= gain(rng.uniform(-22, 22))
        if rng.random() < 0.45 / len(tracks):
            muted[slice(*np.sort(rng.integers(-samples // 2, 3 * samples // 2, 2).clip(0, samples)))] = True
            hiss = 0 if rng.random() < 0.6 else track.std() * gain(rng.uniform(-70, -30))
            np.copyto(track, sounds.white_noise(samples, rng) * hiss, where=muted)
    return off
