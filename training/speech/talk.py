"""Random clean talk with its labels."""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from talkspurt.audio.spectra import HOP, RATE
from talkspurt.labels.spans import bridged
from talkspurt.speech.mixtures import span_mask
from talkspurt.support.arrays import Floats, Integers
from training import sounds
from training.sounds import gain, log_uniform, pick
from training.speech import utterances
from training.speech.sources import Sources
from training.speech.utterances import NO_SPANS, Utterance

_GRAIN = HOP // 8  # samples to which labels are rounded
_MARGIN = RATE // 4  # samples of a recording that are kept before its speech
_PAUSE = RATE // 5  # shorter ones count as speech


class Part(NamedTuple):
    """One side of a conversation, and the share of each frame that is `spoken`, and in which that is `unsure`."""

    audio: Floats
    spoken: Floats
    unsure: Floats
    style: str


class _Side:
    """Collects what the voices of one style say."""

    def __init__(self, style: str, samples: int) -> None:
        self.style, self._audio = style, np.zeros(samples, np.float32)
        self._spans, self._unsure = [NO_SPANS], [NO_SPANS]

    def say(self, utterance: Utterance, at: int, speed: float, level_db: float) -> int:
        """Put the start of the speech at sample `at`, which may be negative, and return where the speech ends."""
        sound, spans, unsure = utterance
        zero = at - spans[0, 0] / speed  # where the utterance's first sample would lie
        first = min(max(spans[0, 0] - _MARGIN, int(-zero * speed), 0), max(len(sound) - 800, 0))
        start = max(int(zero + first / speed), 0)
        room = len(self._audio) - start
        part = sounds.at_speed(sound[first : first + int(room * speed) + 800], speed)[: max(room, 0)]
        loudness = np.concatenate([sound[begin:end:4] for begin, end in spans]).std()
        self._audio[start : start + len(part)] += part * (gain(level_db) / (loudness + np.float32(1e-6)))
        for found, kept in ((spans, self._spans), (unsure, self._unsure)):
            kept.append(start + (np.maximum(found - first, 0) / speed).astype(int))
        return int(self._spans[-1][-1, 1])

    def part(self) -> Part:
        spans = np.concatenate(self._spans)
        spans = spans[spans[:, 1] > spans[:, 0]]
        spoken = self._shares(bridged(spans[spans[:, 0].argsort()], _PAUSE))
        return Part(self._audio, spoken, self._shares(np.concatenate(self._unsure)), self.style)

    def _shares(self, spans: Integers) -> Floats:
        grains = span_mask(spans // _GRAIN, len(self._audio) // _GRAIN)
        return grains.reshape(-1, HOP // _GRAIN).mean(axis=1, dtype=np.float32)


def talk(
    sources: Sources, styles: list[str], samples: int, rng: Generator, brief: float = 0, laughs: float = 0.06
) -> list[Part]:
    """Sentences and replies with pauses of any length: a part for each style, and they take turns.

    With `brief`, they are slow phrases of at most so many seconds. `laughs` is the share that laughter follows.
    """
    sides = [_Side(style, samples) for style in styles]
    lone_words = styles == ["words"] or (styles in (["read"], ["shout"]) and rng.random() < 0.08)
    usual_pause = (rng.uniform(1, 3) if lone_words or brief else log_uniform(0.08, 3 / len(sides), rng)) * RATE
    spread_db = 7 if rng.random() < 0.2 and len(sides) == 1 else 3  # between voices
    at = int(rng.uniform(0.02 if lone_words else -0.25, 0.4 / len(sides)) * samples)
    turn, voice, said = int(rng.random() < 0.25), None, 0
    while at < samples and said < 40:
        if voice is None or rng.random() < (0.35 if len(sides) == 1 else 0.8):
            side, turn = sides[turn % len(sides)], turn + 1
            speed = log_uniform(0.82, 1.2, rng) if rng.random() < 0.85 else log_uniform(0.72, 1.45, rng)
            voice, level = utterances.talker(sources, side.style, rng), rng.normal(0, spread_db)
        utterance, softer, said = voice(), rng.normal(0, 1.5), said + 1
        if not len(utterance.spans):
            continue
        chatty = side.style in ("read", "acted", "unscripted") and not lone_words
        if chatty and said > 1 and rng.random() < 0.1:
            utterance, softer = utterances.hummed(utterance, rng), rng.uniform(0, 12)
        elif (chatty and rng.random() < 0.12) or (lone_words and np.ptp(utterance.spans) > RATE):
            utterance = utterances.one_word(utterance, rng)
        elif brief:
            utterance, speed = utterances.one_word(utterance, rng, (brief / 2, brief)), log_uniform(0.7, 1.1, rng)
        end = side.say(utterance, at, speed, level - softer)
        if chatty and end < samples and rng.random() < laughs:
            laugh = utterances.laugh(sources, rng)
            if len(laugh.spans):
                after = end + int(rng.uniform(-0.2, 0.25) * RATE)
                end = side.say(laugh, after, log_uniform(0.8, 1.25, rng), level + rng.normal(0, 5)) - RATE // 10
        if rng.random() < 0.06 and not lone_words:  # someone cuts in
            voice, at = None, at + max(int((end - at) * rng.uniform(0.3, 0.9)), RATE // 4)
        else:
            at = end + int(rng.exponential(usual_pause)) + pick([RATE // 20, RATE // 6, RATE // 4], rng)
    return [side.part() for side in sides]
