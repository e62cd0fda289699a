"""One-channel test recordings: `dev` voices and noises, with none of the training code's augmentation."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import soundfile
import soxr
from scipy import signal

import talkspurt
from benchmarks.rivals import grid_frames, mask
from talkspurt.audio.spectra import RATE
from talkspurt.speech.mixtures import noise_gain, speech_spans
from training.corpus import Clip, Corpus, split_rows
from training.sounds import pick

SECONDS = 15


class Case(NamedTuple):
    audio: np.ndarray
    labels: np.ndarray  # on the grid


def dev_noises(corpus: Corpus, each: int) -> list[np.ndarray]:
    """So many clips of each kind of noise."""
    rng = np.random.default_rng(0)
    kinds = sorted(corpus.noises_by_kind.items())
    return [clips[index].samples() for _, clips in kinds for index in np.resize(rng.permutation(len(clips)), each)]


def noisex(data: Path) -> dict[str, np.ndarray]:
    return {path.stem: soundfile.read(path, dtype="float32")[0] for path in sorted(data.glob("noisex/*.flac"))}


def talk(voices: Sequence[Sequence[Clip]], seconds: int, rng: np.random.Generator, pauses: tuple = (0.5, 3)) -> Case:
    """Clean utterances between pauses."""
    speech, spans, at = np.zeros(seconds * RATE, np.float32), [], int(rng.uniform(0.5, 2) * RATE)
    while at < len(speech) - RATE:
        utterance = pick(pick(voices, rng), rng).samples()
        speech[at : at + len(utterance)] = utterance[: len(speech) - at]
        spans += list((at + speech_spans(utterance)) / RATE)
        at += len(utterance) + int(rng.uniform(*pauses) * RATE)
    return Case(speech, mask(spans, grid_frames(speech)))


def in_noise(clean: Case, noise: np.ndarray, snr_db: float, rng: np.random.Generator) -> Case:
    looped = np.resize(np.roll(noise, rng.integers(len(noise))), len(clean.audio))
    audio = clean.audio + np.float32(noise_gain(clean.audio, looped, snr_db)) * looped
    return Case(audio * np.float32(0.7 / np.abs(audio).max()), clean.labels)


def mixtures(
    voices: Sequence[Sequence[Clip]], noises: Iterable[np.ndarray], snr_db: float, change: Callable | None = None
) -> list[Case]:
    """One mixture for each noise. `change` alters the clean speech."""
    rng, made = np.random.default_rng(0), []
    for noise in noises:
        speech, labels = talk(voices, SECONDS, rng)
        made.append(in_noise(Case(change(speech, rng) if change else speech, labels), noise, snr_db, rng))
    return made


def conditions(corpus: Corpus, noises: list[np.ndarray], snr_db: float) -> Iterator[tuple[str, list[Case]]]:
    """Speech that is hard for other reasons than noise."""
    plain = mixtures(corpus.voices, noises, snr_db)
    yield "Telephone band", [Case(telephone(audio), labels) for audio, labels in plain]
    yield "Clipped by 26 dB", [Case((20 * audio).clip(-0.7, 0.7), labels) for audio, labels in plain]

    responses = [clip.samples() for clip in corpus.responses]
    halls = sorted(responses, key=lambda response: -np.sum(response[RATE // 20 :] ** 2) / np.sum(response**2))[:8]

    def reverberant(speech: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        return signal.fftconvolve(speech, pick(halls, rng))[32 : 32 + len(speech)]

    yield "Heavy reverberation", mixtures(corpus.voices, noises, snr_db, reverberant)
    rows = split_rows(corpus.folder / "speech" / "speakers.csv", corpus.split)
    young = {row["file"] for row in rows if "child" in row["style"]}
    yield "Children", mixtures([voice for voice in corpus.voices if voice[0].name in young], noises, snr_db)


def telephone(audio: np.ndarray) -> np.ndarray:
    """300 to 3400 Hz, at 8 kHz in 8-bit mu-law."""
    band = signal.butter(4, [300, 3400], "bandpass", fs=RATE, output="sos")
    narrow = soxr.resample(signal.sosfiltfilt(band, audio), RATE, 8000)
    coded = np.rint(127 * np.log1p(255 * np.abs(narrow)) / np.log(256))
    return soxr.resample(np.sign(narrow) * np.expm1(coded / 127 * np.log(256)) / 255, 8000, RATE).astype(np.float32)


def short_words(corpus: Corpus, noises: list[np.ndarray], snr_db: float) -> list[Case]:
    """Utterances that are one word of under 0.4 s, each alone in 4 s of noise."""
    rng, made = np.random.default_rng(0), []
    for clip in (clip for voice in corpus.voices for clip in voice if len(clip.pcm) < 1.5 * RATE):
        spans = speech_spans(clip.samples())
        if len(spans) == 1 and spans[0, 1] - spans[0, 0] < 0.4 * RATE:
            speech = np.pad(clip.samples(), (3 * RATE // 2, 5 * RATE // 2 - len(clip.pcm)))
            word = Case(speech, mask(spans / RATE + 1.5, grid_frames(speech)))
            made += [in_noise(word, pick(noises, rng), snr_db, rng) for _ in range(3)]
    return made


def speech_free(clips: Iterable[Clip]) -> list[Case]:
    return [Case(clip.samples(), np.zeros(grid_frames(clip.pcm), bool)) for clip in clips if len(clip.pcm) > RATE // 10]


def labelled(data: Path, name: str) -> list[Case]:
    made = []
    for path in sorted(data.glob(f"labelled/{name}/*.flac")):
        audio = soundfile.read(path, dtype="float32")[0]
        made.append(Case(audio, mask(talkspurt.read(path.with_suffix(".rttm")).segments, grid_frames(audio))))
    return made
