"""Single utterances in each style of speaking, with their labels."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from talkspurt.audio.spectra import RATE
from talkspurt.labels.spans import bridged, true_runs
from talkspurt.speech.mixtures import speech_spans
from talkspurt.support.arrays import Floats, Integers
from training import sounds
from training.corpus import Clip
from training.sounds import log_uniform, pick
from training.speech.sources import Sources, lively
from training.speech.teachers import SCORE_HOP, Taught

NO_SPANS = np.empty((0, 2), int)
_CORPORA = {
    "words": ("speech_commands", "speech_commands", "arabic_commands", "klettres", "ktuberling", "tuxpaint", "fsdd"),
    "acted": ("emodb", "emodb", "fillets", "super_dialogue", "picovoice_commands", "thorsten", "librispeech"),
}
_FADE = np.linspace(1, 0, 480, dtype=np.float32)


class Utterance(NamedTuple):
    """A sound, where it holds speech, and where that is in doubt: (spans, 2) sample indices."""

    sound: Floats
    spans: Integers
    unsure: Integers = NO_SPANS


def talker(sources: Sources, style: str, rng: Generator) -> Callable[[], Utterance]:
    """A random talker, who gives an utterance on each call."""
    corpus = sources.corpus
    if style == "unscripted":
        long = [each for each in sources.taught if each.clip.kind not in ("spontaneous", "radio")]
        return partial(_excerpt, pick(long if rng.random() < 0.8 else sources.taught, rng), rng)
    if style == "shout" and rng.random() < 0.45:
        clips = pick(corpus.lively["shout"], rng)
    elif style == "song" and rng.random() < 0.25:
        clips = pick([*corpus.lively["singing"], lively(corpus, "singing")], rng)
    elif style == "acted" and rng.random() < 0.4:
        clips = pick(corpus.lively["acted"], rng)
    elif style in _CORPORA:
        clips = pick(corpus.voices_by_kind.get(pick(_CORPORA[style], rng), corpus.voices), rng)
    else:
        clips = sources.vocoded.get(style) or pick(corpus.voices, rng)
    return partial(_by_level, clips, 0.2 if style in ("read", "acted") else 0, rng)


def _by_level(clips: list[Clip], drawl: float, rng: Generator) -> Utterance:
    sound = pick(clips, rng).samples()
    while rng.random() < drawl:
        sound = sounds.drawled(sound, rng)
    return Utterance(sound, speech_spans(sound))


def _excerpt(taught: Taught, rng: Generator) -> Utterance:
    """Several seconds of real talk, from pause to pause, with its own breaths and background."""
    start = rng.integers(max(len(taught.scores) - 400, 1))
    scores = taught.scores[start : start + 1400].mean(axis=1)
    pauses = np.flatnonzero(scores < 0.4)
    first = pauses[0] if len(pauses) and pauses[0] < len(scores) // 4 else 0
    later = pauses[pauses > first + rng.integers(200, 1000)] + 10
    scores = scores[first : later[0] if len(later) else None]
    sound = taught.clip.samples((start + first) * SCORE_HOP, (start + first + len(scores)) * SCORE_HOP)
    spans = bridged(true_runs(scores > 0.62), 18) - [0, 3]  # all three teachers let go late
    unsure = true_runs((scores > 0.4) & (scores < 0.85))
    return Utterance(sound, spans[spans[:, 1] - spans[:, 0] > 5] * SCORE_HOP, unsure * SCORE_HOP)


def one_word(utterance: Utterance, rng: Generator, seconds: tuple[float, float] = (0.13, 0.6)) -> Utterance:
    start, stop = pick(utterance.spans, rng)
    stop = min(stop, start + int(log_uniform(*seconds, rng) * RATE))
    sound = utterance.sound[max(start - 800, 0) : stop]
    sound[-len(_FADE) :] *= _FADE
    return Utterance(sound, np.array([[len(sound) - (stop - start), len(sound)]]))


def hummed(utterance: Utterance, rng: Generator) -> Utterance:
    sound = sounds.hum(utterance.sound, rng)
    return Utterance(sound, np.array([[160, len(sound) - 160]]))


def laugh(sources: Sources, rng: Generator) -> Utterance:
    """Laughter that follows words, which counts as talk."""
    sound = pick(sources.laughs if rng.random() < 0.55 else sources.vocoded["laugh"], rng).samples()
    spans = bridged(speech_spans(sound), RATE // 3)
    if not len(spans):
        return Utterance(sound, spans)
    start, stop = pick(spans, rng)
    sound = sound[start : min(stop, start + int(rng.uniform(0.6, 2.5) * RATE))]
    sound[-len(_FADE) :] *= _FADE
    return Utterance(sound, np.array([[0, len(sound)]]))
