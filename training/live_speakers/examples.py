"""The package's own evidence on simulated scenes, with who really spoke."""

import numpy as np
from numpy.random import Generator

from talkspurt.audio.spectra import FRAME_STEP, HOP, RATE, WINDOW, stream_spectra
from talkspurt.maths.logistic import sigmoid
from talkspurt.speakers.live.evidence import BLOCK, LAG, LIMIT, Evidence
from talkspurt.speakers.live.tracks import STEP
from talkspurt.speakers.live.voices import DOUBTS, Voices
from talkspurt.speech.mixtures import span_mask
from talkspurt.support.arrays import Complexes, Floats
from training.corpus import Corpus
from training.live_speakers.scenes import add_events, draw_setup, mishandle, with_coughs, without_speech
from training.rooms.scene import Scene, simulate
from training.rooms.setup import Setup
from training.sounds import log_uniform, pick, stretched

STEPS = 96  # in an example: 6 s
_SPEECHLESS = 0.2  # share of the scenes with `noises`; they are half as long as the others
UNIT = 127 // LIMIT  # in the 8-bit evidence


def examples(corpus: Corpus, rng: Generator, *, noises: bool = False) -> list[dict[str, np.ndarray]]:
    """Consecutive stretches of one scene. `speech` starts LAG steps before the evidence does.

    `noises` adds sounds from the talkers' own places, and the live speech network's doubts, which are otherwise 0.
    """
    if noises and rng.random() < _SPEECHLESS:
        setup, scene = without_speech(corpus, rng)
    else:
        setup = with_coughs(draw_setup(rng)) if noises and rng.random() < 0.4 else draw_setup(rng)
        scene = simulate(setup, corpus, rng)
    tracks = scene.tracks[: setup.microphones]
    steps = tracks.shape[1] // (STEPS * STEP * HOP) * STEPS
    speech = _speech(scene, len(tracks), steps)
    audible = speech.copy()
    if rng.random() < 0.3:
        add_events(tracks, corpus, rng)
    if rng.random() < 0.3:
        off = mishandle(tracks, rng)[:, : steps * STEP * HOP : HOP]
        audible[off.reshape(len(tracks), steps, STEP).swapaxes(0, 1)] = 0
    guesses = _guesses(speech.mean(axis=2), audible.mean(axis=2), setup, rng)
    spectra = _spectra(tracks, steps, rng)
    of_tracks, of_pairs = _evidence(spectra, guesses)
    doubts = np.zeros((steps, len(tracks), DOUBTS), np.float16)
    if noises:
        doubts[:] = list(map(Voices(len(tracks)).doubts, spectra))
    audible = np.pad(audible, ((LAG, 0), (0, 0), (0, 0))).astype(np.float16)
    return [
        {
            "tracks": of_tracks[start : start + STEPS],
            "pairs": of_pairs[start : start + STEPS],
            "doubts": doubts[start : start + STEPS],
            "speech": audible[start : start + STEPS + LAG],
        }
        for start in range(0, steps, STEPS)
    ]


def _evidence(spectra: Complexes, guesses: Floats) -> tuple[np.ndarray, np.ndarray]:
    """The 8-bit evidence of tracks and of pairs, had the network guessed so of each step."""
    evidence, late, blocks = Evidence(spectra.shape[1]), np.pad(guesses, ((LAG, 0), (0, 0))), []
    for start in range(0, len(spectra), BLOCK):
        blocks.append([np.rint(each * UNIT).astype(np.int8) for each in evidence.of(spectra[start : start + BLOCK])])
        evidence.learn(late[start : start + BLOCK])
    of_tracks, of_pairs = map(np.concatenate, zip(*blocks, strict=True))
    return of_tracks, of_pairs


def _spectra(tracks: Floats, steps: int, rng: Generator) -> Complexes:
    """(steps, tracks, STEP, bins), where frame k is centred on k hops as in a stream, perhaps at a low rate."""
    frames = np.concatenate(list(stream_spectra([np.pad(tracks, ((0, 0), (HOP // 2, 0)), "edge")])), axis=1)
    if rng.random() < 0.08:
        frames[..., pick([8000, 8000, 11025, 12000], rng) * WINDOW // RATE // 2 + 1 :] = 0
    return frames[:, : steps * STEP].reshape(len(tracks), steps, STEP, -1).swapaxes(0, 1)


def _speech(scene: Scene, tracks: int, steps: int) -> Floats:
    """(steps, tracks, STEP): the share of each frame in which the track's wearer speaks."""
    shares = np.zeros((tracks, steps, STEP), np.float32)
    for share, spans in zip(shares, scene.spans, strict=False):  # spare microphones are nobody's
        quarters = span_mask(np.rint(4 * spans / FRAME_STEP + 2).astype(int), 4 * share.size)
        share[:] = quarters.reshape(steps, STEP, 4).mean(axis=2)
    return shares.swapaxes(0, 1)


def _guesses(speech: Floats, audible: Floats, setup: Setup, rng: Generator) -> Floats:
    """(steps, tracks) stand-ins for the network's first guesses, which err as those do.

    They are unsure in bad rooms and while a talker is muted, and may give the first talker to the wrong track.
    """
    hard = setup.layout == "huddle" or (setup.unkind and rng.random() < 0.4)
    sureness = np.full(len(speech), log_uniform(1.5, 6, rng) if hard else rng.uniform(4, 7))
    sureness[(speech > audible).any(axis=1)] = rng.uniform(0.5, 4)
    if hard and rng.random() < 0.3:
        second = np.sort(audible.cumsum(axis=0), axis=1)[:, -2]
        sureness[second < rng.uniform(5, 30)] = rng.uniform(-2, 1)
    errors = sum(
        np.column_stack([stretched(rng.standard_normal(len(speech) // spell + 2), len(speech)) for _ in speech.T])
        for spell in (4, 60)
    )
    errors = 1.5 * (errors - errors.mean(axis=1, keepdims=True))
    anyone = np.minimum(speech.sum(axis=1, keepdims=True), 1) * 0.97 + 0.02
    return (anyone * sigmoid(sureness[:, None] * (2 * audible - 1) + errors)).astype(np.float32)
