"""The room of Hamaidi, Muma and Zoubir (2017): 20 by 10 m, T60 0.3 s, 20 microphones and 2 talkers.

The paper gives no positions or height, so each trial draws its own. Acoustics are pyroomacoustics'.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from benchmarks.scenes import image_responses
from talkspurt.audio.spectra import RATE
from talkspurt.speech.mixtures import span_mask
from training import sounds
from training.corpus import Corpus
from training.rooms.layout import Layout
from training.rooms.scene import Scene, converse, in_room
from training.rooms.setup import Setup

SETUP = Setup("scattered", talkers=2, microphones=20, seconds=30, t60=0.3, least_speech=10)
VARIANCES = (0.1, 0.5)  # of the noise, where speech has unit power: SNRs of 10 and 3 dB
_SIZE = np.array([20.0, 10.0, 3.0])


@dataclass(frozen=True)
class Trial:
    """`clean` has unit power over all microphones while anyone speaks, and so has each of `noises`."""

    dry: np.ndarray
    clean: Scene
    noises: dict[str, np.ndarray]

    def noisy(self, noise: str, variance: float) -> Scene:
        tracks = self.clean.tracks + np.float32(np.sqrt(variance)) * self.noises[noise]
        return Scene(tracks, self.clean.spans, self.clean.distances)


def trials(corpus: Corpus, count: int) -> Iterator[Trial]:
    for number in range(count):
        rng = np.random.default_rng([2017, number])
        dry, spans = converse(SETUP, corpus, rng)
        mouths = np.array([[5, 5, 1.6], [15, 5, 1.6]]) + rng.uniform(-1, 1, (2, 3)) * [2.5, 3, 0]
        microphones = rng.uniform([0.5, 0.5, 1], _SIZE - [0.5, 0.5, 1], (SETUP.microphones, 3))
        layout = Layout(_SIZE, SETUP.t60, mouths, 0 * mouths, microphones, 0 * microphones, np.zeros(20), 0, False)
        tracks = in_room(SETUP, layout, dry, None, rng, image_responses)
        samples = tracks.shape[1]
        tracks /= tracks[:, span_mask((np.concatenate(spans) * RATE).astype(int), samples)].std()
        babble = np.stack([sounds.babble(corpus, samples, 20, rng) for _ in tracks])
        noises = {"white": rng.standard_normal(tracks.shape, np.float32), "babble": babble / babble.std()}
        yield Trial(np.array(dry), Scene(tracks, spans, layout.distances()), noises)
