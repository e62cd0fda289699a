"""The room of Hamaidi, Muma and Zoubir (2017): 20 by 10 m, T60 0.3 s, 20 microphones and 2 talkers.

The paper gives no positions or height, so each trial draws its own. Acoustics are pyroomacoustics'.
"""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from benchmarks.scenes import image_responses
from talkspurt.audio.spectra import RATE
from talkspurt.recording.energies import BLOCK_STEP, EnergyMeter
from talkspurt.speech.mixtures import span_mask
from training import sounds
from training.corpus import Corpus
from training.rooms.layout import Layout
from training.rooms.scene import Scene, converse, in_room
from training.rooms.setup import Setup
from training.rooms.voices import long_voices, speak

SETUP = Setup("scattered", talkers=2, microphones=20, seconds=30, t60=0.3, least_speech=10)
VARIANCES = (0.1, 0.5)  # of the noise, where speech has unit power: SNRs of 10 and 3 dB
_SIZE = np.array([20.0, 10.0, 3.0])
_LONG_TURNS = ([[0.3, 12], [21.3, 30]], [[12.3, 21]])  # seconds; less their pauses, about 63% and 26% of the time


@dataclass(frozen=True)
class Trial:
    """`clean` has unit power over all microphones while anyone speaks, and so has each of `noises`.

    `damping` is the (microphones, talkers) matrix A of Eq. 3, which says how much of a talker's `dry` energy arrives.
    """

    dry: np.ndarray
    clean: Scene
    noises: dict[str, np.ndarray]
    damping: np.ndarray

    def noisy(self, noise: str, variance: float) -> Scene:
        tracks = self.clean.tracks + np.float32(np.sqrt(variance)) * self.noises[noise]
        return Scene(tracks, self.clean.spans, self.clean.distances)

    def true_energies(self) -> np.ndarray:
        """(talkers, blocks) at unit RMS, the scale that the paper's RMSE and norms imply."""
        energies = block_energies(self.dry)
        return energies / np.sqrt(np.mean(energies**2, axis=1, keepdims=True))

    def speaking(self) -> np.ndarray:
        """The (talkers, blocks) labels."""
        blocks = round(SETUP.seconds / BLOCK_STEP)
        return np.array([span_mask(np.rint(spans / BLOCK_STEP).astype(int), blocks) for spans in self.clean.spans])

    def in_order(self, sources: np.ndarray) -> np.ndarray:
        """A method's two sources, in the order that fits the talkers better."""
        return max(sources, sources[::-1], key=lambda order: np.sum(order * self.true_energies()))


def block_energies(audio: np.ndarray) -> np.ndarray:
    meter = EnergyMeter(len(audio))
    meter(audio)
    return meter.energies()


def draw_trial(
    corpus: Corpus,
    number: int,
    *,
    long_turns: bool = False,
    near: float | None = None,
    louder_db: float = 0,
    babble: bool = True,
) -> Trial:
    """The trial of this number. Its room and voices are the same for any `near`.

    Args:
        long_turns: The talkers have the paper's shares of the time, and not the turns of a real meeting.
        near: One microphone is moved to so many metres from each talker.
        louder_db: The second talker speaks so much louder.
        babble: Whether to make that noise too, which is slow.
    """
    rng = np.random.default_rng([2017, number])
    dry, spans = converse(SETUP, corpus, rng)
    layout = _layout(rng, near)
    if long_turns:
        dry, spans = _long_turns(corpus, rng)
    dry[1] *= sounds.gain(louder_db)
    responses = [image_responses([layout], talker, rng) for talker in range(SETUP.talkers)]
    tracks = in_room(SETUP, layout, dry, None, rng, lambda _poses, talker, _rng: responses[talker])
    samples = tracks.shape[1]
    tracks /= tracks[:, span_mask((np.concatenate(spans) * RATE).astype(int), samples)].std()
    noises = {}
    if babble:
        crowd = np.stack([sounds.babble(corpus, samples, 20, rng) for _ in tracks])
        noises["babble"] = crowd / crowd.std()
    noises["white"] = rng.standard_normal(tracks.shape, np.float32)
    damping = np.square(np.concatenate(responses)).sum(axis=2).T
    damping *= tracks.var() / (damping @ np.var(dry, axis=1)).mean()
    return Trial(np.array(dry), Scene(tracks, spans, layout.distances()), noises, damping)


def _layout(rng: Generator, near: float | None) -> Layout:
    mouths = np.array([[5, 5, 1.6], [15, 5, 1.6]]) + rng.uniform(-1, 1, (2, 3)) * [2.5, 3, 0]
    microphones = rng.uniform([0.5, 0.5, 1], _SIZE - [0.5, 0.5, 1], (SETUP.microphones, 3))
    if near is not None:
        microphones[: len(mouths)] = mouths + np.array([near, 0, 0])
    return Layout(_SIZE, SETUP.t60, mouths, 0 * mouths, microphones, 0 * microphones, np.zeros(20), 0, False)


def _long_turns(corpus: Corpus, rng: Generator) -> tuple[list[np.ndarray], list[np.ndarray]]:
    voices = long_voices(corpus, 15)
    spoken = [
        speak([voices[index]], np.array(turns), SETUP.seconds * RATE, rng, lively=False)
        for index, turns in zip(rng.choice(len(voices), SETUP.talkers, replace=False), _LONG_TURNS, strict=True)
    ]
    return [dry for dry, _ in spoken], [spans for _, spans in spoken]
