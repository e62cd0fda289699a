"""What `train` learns from: the user's files, as clean utterances and as labelled stretches of Bark powers."""

import os
import random
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple, TypeAlias

import numpy as np

from talkspurt.audio.source import Source, open_source
from talkspurt.audio.spectra import BARK_FILTERS, FRAME_STEP, HOP, RATE, bands_of, stream_bands
from talkspurt.audio.windows import overlapping
from talkspurt.labels.spans import bridged, true_runs
from talkspurt.results import formats
from talkspurt.speech.mixtures import noise_gain, span_mask, speech_spans
from talkspurt.support import progress
from talkspurt.support.arrays import Flags, Floats, Integers
from talkspurt.support.errors import TalkspurtError
from talkspurt.support.files import AUDIO_SUFFIXES, visible_files

Paths: TypeAlias = str | os.PathLike[str] | Sequence[str | os.PathLike[str]]

STRETCH = 6 * RATE  # samples in an utterance or a piece of noise, at most
_LATEST = 1e7  # seconds; stands for the end of the audio, which Kaldi's and NeMo's labels may give as infinity
_GAP = RATE // 4  # samples of digital silence that part two utterances


class Utterance(NamedTuple):
    samples: np.ndarray
    spans: Integers


class Stretch(NamedTuple):
    """(frames, bands) Bark powers, and whether each frame is speech."""

    powers: Floats
    labels: Flags


def audio_files(paths: Paths | None) -> list[Path]:
    """These files, and the audio in and below these folders, in a fixed but mixed order."""
    given = [paths] if isinstance(paths, str | os.PathLike) else paths or []
    found = [
        visible_files(Path(path), AUDIO_SUFFIXES, below=True) if os.path.isdir(path) else [Path(path)] for path in given
    ]
    files = [file for files in found for file in files]
    random.Random(0).shuffle(files)
    return files


def input_files(speech: Paths | None, noise: Paths | None, labelled: Paths | None) -> list[Path]:
    """Every file that training would read."""
    recordings = audio_files(labelled)
    return [*audio_files(speech), *audio_files(noise), *recordings, *map(label_file, recordings)]


def sources(files: Sequence[Path], stage: str, salvage: bool) -> Iterator[Source]:
    """Each file in turn, open, with progress counted in files."""
    for done, file in enumerate(files):
        progress.report(stage, done, len(files))
        with open_source(file, None, salvage=salvage, reported=False) as source:
            yield source


def pieces(source: Source) -> Iterator[Floats]:
    """The samples, a STRETCH at a time, each from its loudest channel."""
    for window, _ in overlapping(source.blocks(), STRETCH, 0):
        yield window[window.var(axis=1).argmax()].copy()


def utterances(source: Source) -> Iterator[Utterance]:
    """Clean speech, labelled by its level."""
    for piece in pieces(source):
        for start, stop in bridged(true_runs(np.abs(piece) > 1e-5 * np.abs(piece).max()), _GAP):
            if len(spans := speech_spans(piece[start:stop])):
                yield Utterance(piece[start:stop], spans)


def packed(samples: Floats) -> np.ndarray:
    """Samples to keep, in half the memory."""
    return (samples * (32767 / np.abs(samples).max())).astype(np.int16)


def mixed(utterance: Utterance, noise: Floats, snr_db: float, rng: np.random.Generator) -> Stretch:
    """An utterance between pauses of about its own length in all, over looped noise."""
    before, after = (rng.random(2) * len(utterance.samples) * 0.8).astype(int)
    speech = np.pad(utterance.samples.astype(np.float32), (before, after))
    noise = np.resize(np.roll(noise, rng.integers(len(noise))), len(speech))
    if noise.any():
        speech += noise * np.float32(noise_gain(speech, noise, snr_db))
    powers = bands_of(speech, BARK_FILTERS)
    return Stretch(powers, span_mask(np.rint((utterance.spans + before) / HOP).astype(np.intp), len(powers)))


def label_file(audio: Path) -> Path:
    """The label file with the same stem beside a recording."""
    return formats.label_file(audio.parent, audio.stem)


def stretches(source: Source, labels: Path) -> Iterator[Stretch]:
    """A recording with its labels, in pieces, each from its loudest channel."""
    times = np.array([segment[:2] for segment in formats.read(labels).labels.segments]).reshape(-1, 2)
    frames, done = np.rint(times.clip(max=_LATEST) / FRAME_STEP).astype(np.intp), 0
    for window, _ in overlapping(stream_bands(source.blocks(), BARK_FILTERS), STRETCH // HOP, 0):
        near = frames[(frames[:, 1] > done) & (frames[:, 0] < done + window.shape[1])]
        yield Stretch(window[window.sum(axis=(1, 2)).argmax()].copy(), span_mask(near - done, window.shape[1]))
        done += window.shape[1]
    if len(times) and times[-1, 0] > source.duration:
        raise TalkspurtError(f"{labels}: has labels beyond the end of {source.name}, at {source.duration:.1f} s")
