"""Several training recordings from each simulated scene: other tracks, other stretches, other clocks."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from talkspurt.audio.spectra import FRAME_STEP, RATE, WINDOW
from talkspurt.recording.frames import PHASE_BINS, analyse
from talkspurt.speakers.step1_survey.tracks import Survey, survey
from talkspurt.speech.mixtures import span_mask
from talkspurt.support.arrays import Floats
from training.corpus import Corpus
from training.rooms.scene import simulate
from training.rooms.setup import DIRECT, Setup
from training.sounds import log_uniform


@dataclass(frozen=True)
class HeldFrames:
    """Frames in memory."""

    records: np.ndarray

    @property
    def shape(self) -> tuple[int, int]:
        return self.records.shape

    def read(self, start: int, stop: int) -> np.ndarray:
        return self.records[:, start:stop]


@dataclass(frozen=True)
class View:
    """`speech` is each talker's share of each frame, and `distances` covers the surveyed tracks."""

    frames: HeldFrames
    survey: Survey
    speech: Floats
    distances: np.ndarray


def views(setup: Setup, corpus: Corpus, count: int, rng: Generator) -> Iterator[View]:
    """Up to `count` views of one new scene. The first is the whole of it."""
    scene = simulate(setup, corpus, rng)
    whole = np.concatenate(list(analyse([scene.tracks], len(scene.tracks))), axis=1)
    tracks, length = whole.shape
    quarters = [span_mask(np.rint(4 * spans / FRAME_STEP).astype(int), 4 * length) for spans in scene.spans]
    speech = np.reshape(quarters, (-1, length, 4)).mean(axis=2, dtype=np.float32)
    for number in range(count):
        chosen, span = np.arange(tracks), slice(length)
        if number:
            kept = int(log_uniform(0.2 if rng.random() < 0.8 else 0.05, 0.9, rng) * length)
            start = rng.integers(length - kept)
            span = slice(start, start + kept)
            if not setup.worn:
                chosen = rng.permutation(tracks)[: max(round(tracks * rng.uniform(0.5, 1.1)), 2)]
            elif setup.layout not in DIRECT and rng.random() < 0.15:  # somebody has no microphone
                chosen = rng.permutation(tracks)[: max(tracks - 1, 2)]
        records = whole[chosen, span]
        if rng.random() < 0.3:
            _unsynchronise(records, rng)
        found = survey(frames := HeldFrames(records))
        if len(found.tracks) > 1:
            yield View(frames, found, speech[:, span], scene.distances[:, chosen[found.tracks]])


def _unsynchronise(records: np.ndarray, rng: Generator) -> None:
    """Phases as separate clocks leave them: drifting a little after alignment, or of no use at all."""
    if rng.random() < 0.4:
        records["phases"] = rng.integers(256, size=records["phases"].shape, dtype=np.uint8)
        return
    seconds = (np.arange(records.shape[1]) - records.shape[1] / 2) * FRAME_STEP
    delays = rng.normal(0, log_uniform(0.5e-6, 20e-6, rng), (len(records), 1)) * seconds
    turns = delays[..., None] * np.arange(PHASE_BINS.start, PHASE_BINS.stop) * (RATE / WINDOW)
    records["phases"] += (turns * 256).astype(np.int32).astype(np.uint8)
