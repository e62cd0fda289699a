"""Scenes in which each talker's own sound is known on every track."""

import zlib
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import soundfile
import soxr
from numpy.random import Generator

import talkspurt
from benchmarks.scenes import image_responses
from talkspurt.audio.spectra import RATE
from talkspurt.labels.spans import true_runs
from talkspurt.maths.stft import Stft
from talkspurt.speech.mixtures import active_power, span_mask
from training import processing, sounds
from training.corpus import Corpus
from training.rooms import acoustics
from training.rooms.layout import draw_layout
from training.rooms.scene import converse, in_room
from training.rooms.setup import Setup

SECONDS = 60
_LEAST_OVERLAP = 2  # seconds, for each talker
_LEAST_SPEECH = 10  # seconds, for each talker


@dataclass(frozen=True)
class Condition:
    layout: str
    spare: int = 0  # microphones more than talkers
    movement: float = 0  # metres
    fault: str | None = None  # a function of training.processing
    drift: bool = False
    pyroomacoustics: bool = False
    laughs: bool = False  # and coughs and the like, which no label marks
    snr_db: float = 35


CONDITIONS = {
    "Lapels": Condition("lapels"),
    "Lapels, moving heads": Condition("lapels", movement=0.08),
    "Phones on a table": Condition("table", spare=1),
    "Lapels, pyroomacoustics": Condition("lapels", pyroomacoustics=True),
    "Phones on a table, pyroomacoustics": Condition("table", spare=1, pyroomacoustics=True),
    "Lapels, drifting recorders": Condition("lapels", drift=True),
    "Lapels, automatic gain": Condition("lapels", fault="automatic_gain"),
    "Lapels, suppressors": Condition("lapels", fault="suppressor"),
}


@dataclass(frozen=True)
class Scene:
    """`images` are (talkers, tracks, samples), and `tracks` their sum with the room tone.

    `drifts` has each recorder's error in parts per million, if the tracks come from separate ones.
    """

    tracks: np.ndarray
    images: np.ndarray
    spans: list[np.ndarray]
    drifts: np.ndarray | None = None
    laughs: list[np.ndarray] | None = None

    def wanted(self, talker: int, track: int) -> np.ndarray:
        """What the track would hold if the others had been silent."""
        return self.tracks[track] - self.images[:, track].sum(axis=0) + self.images[talker, track]

    def speaking(self) -> np.ndarray:
        return _speaking(self.spans, self.tracks.shape[1])

    def recorded(self, samples: np.ndarray, track: int) -> np.ndarray:
        """Samples on the clock of that track's recorder."""
        if self.drifts is None or not self.drifts[track]:
            return samples
        return soxr.resample(samples, RATE, RATE * (1 + 1e-6 * self.drifts[track]))


def _speaking(spans: list[np.ndarray], length: int) -> np.ndarray:
    return np.stack([span_mask((own * RATE).astype(int), length) for own in spans])


def simulated(corpus: Corpus, condition: Condition, talkers: int, seed: int, seconds: float = SECONDS) -> Scene:
    """Conditions of one layout share their rooms and conversations."""
    rng = np.random.default_rng([zlib.crc32(condition.layout.encode()), seed])
    setup = Setup(condition.layout, talkers, talkers + condition.spare, seconds, rng.uniform(0.3, 0.6))
    setup = replace(setup, movement=condition.movement, least_speech=_LEAST_SPEECH)
    dry, spans = _with_overlap(setup, corpus, rng)
    laughs = [_add_laughs(*each, corpus, rng) for each in zip(dry, spans, strict=True)] if condition.laughs else None
    layout = draw_layout(setup.layout, talkers, setup.microphones, setup.t60, 0, rng)
    responses = image_responses if condition.pyroomacoustics else acoustics.responses
    images = np.stack(
        [
            in_room(setup, layout, [speech], None, rng, lambda poses, _, rng, who=who: responses(poses, who, rng))
            for who, speech in enumerate(dry)
        ]
    )
    tracks = images.sum(axis=0)
    level = np.sqrt(np.median([active_power(track) for track in tracks])) * sounds.gain(-condition.snr_db)
    noise = sounds.coloured_noise(tracks.shape[1], rng)
    for number, track in enumerate(tracks):
        track += level * (np.roll(noise, rng.integers(len(noise))) + 0.1 * sounds.white_noise(len(noise), rng))
        if condition.fault:
            processed = getattr(processing, condition.fault)(track, rng)
            images[:, number], track[:] = _treated_alike(images[:, number], track, processed), processed
    gains = sounds.gain(rng.uniform(-8, 8, (len(tracks), 1)))
    gains = (gains * 0.9 / np.abs(tracks * gains).max()).astype(np.float32)
    drifts = np.r_[0, rng.uniform(-100, 100, len(tracks) - 1)] if condition.drift else None
    return Scene(tracks * gains, images * gains, spans, drifts, laughs)


def _with_overlap(setup: Setup, corpus: Corpus, rng: Generator) -> tuple[list[np.ndarray], list[np.ndarray]]:
    while True:
        dry, spans = converse(setup, corpus, rng)
        speaking = _speaking(spans, len(dry[0]))
        if (speaking & (speaking.sum(axis=0) > 1)).sum(axis=1).min() >= _LEAST_OVERLAP * RATE:
            return dry, spans


def _add_laughs(speech: np.ndarray, spans: np.ndarray, corpus: Corpus, rng: Generator) -> np.ndarray:
    """Three human sounds of a second, up to 12 dB below the voice and outside its `spans`. Returns their own."""
    edges = np.arange(len(speech) // RATE - 1)
    free = [at for at in edges if not ((spans[:, 0] < at + 1.3) & (spans[:, 1] > at - 0.5)).any()]
    starts = np.sort(rng.choice(free, min(3, len(free)), replace=False))
    for at in starts:
        sound = sounds.recorded_noise(corpus.noises_by_kind["human"], RATE, rng) * np.hanning(RATE) ** 0.3
        speech[at * RATE : (at + 1) * RATE] += sound / np.sqrt(active_power(sound)) * sounds.gain(rng.uniform(-12, 0))
    return np.column_stack([starts, starts + 1])


def _treated_alike(images: np.ndarray, track: np.ndarray, processed: np.ndarray) -> np.ndarray:
    """The images, with the gain in each cell that turned `track` into `processed`."""
    stft = Stft(128, 4)
    before, after = stft.forward(track), stft.forward(processed)
    near = [np.roll(np.stack([after * before.conj(), before * before.conj()]).real, step, 2) for step in range(-2, 3)]
    crossed, powers = np.sum(near, axis=0)
    return stft.inverse(stft.forward(images) * (crossed / (powers + 1e-30)), len(track))


def remixed(file: Path, seed: int) -> Scene:
    """A real dialogue's stretches of one talker alone, laid out anew so that they overlap."""
    samples, rng = soundfile.read(file, dtype="float32")[0].T, np.random.default_rng(seed)
    found, length = talkspurt.detect_speakers(file), samples.shape[1]
    spans = [found.spans()[name] for name in ("ch1", "ch2")]
    speaking, near = (
        _speaking(spans, length),
        _speaking([(own + np.array([-0.15, 0.2])).clip(0) for own in spans], length),
    )
    pieces = [[run for run in true_runs(near[who] & ~near[1 - who]) if np.diff(run)[0] > RATE / 2] for who in (0, 1)]
    total = int(1.6 * max(np.diff(own).sum() for own in pieces))
    images, placed = np.zeros((2, 2, total), np.float32), np.zeros((2, total), bool)
    for who, own in enumerate(pieces):
        gaps = rng.dirichlet(np.ones(len(own) + 1)) * (total - np.diff(own).sum())
        at = 0
        for (start, stop), gap in zip(own, gaps.astype(int), strict=False):
            at += gap
            fades = np.minimum(np.minimum(np.arange(stop - start), np.arange(stop - start)[::-1]) / 320, 1)
            images[who, :, at : at + stop - start] = samples[:, start:stop] * fades
            placed[who, at : at + stop - start] = speaking[who, start:stop]
            at += stop - start
    return Scene(images.sum(axis=0), images, [true_runs(own) / RATE for own in placed])
