"""Dry speech that fills a talker's turns, with its labels."""

from collections.abc import Iterator

import numpy as np
from numpy.random import Generator
from scipy import signal

from talkspurt.audio.spectra import RATE
from talkspurt.labels.spans import bridged
from talkspurt.speech.mixtures import active_power, speech_spans
from talkspurt.support.arrays import Floats
from training.corpus import Clip, Corpus
from training.sounds import at_speed, gain, hum, log_uniform, pick

_FADE = np.linspace(1, 0, RATE // 50, dtype=np.float32)
# Rumble in a recording is not the voice, and would be labelled as speech where nothing can be heard.
_RUMBLE = signal.butter(4, 75, "highpass", fs=RATE, output="sos").astype(np.float32)
_PAUSE = 0.2  # seconds; shorter pauses count as speech


def long_voices(corpus: Corpus, seconds: float) -> list[list[Clip]]:
    """The talkers with at least this much audio."""
    return [voice for voice in corpus.voices if sum(len(clip.pcm) for clip in voice) >= seconds * RATE]


def speak(
    voices: list[list[Clip]], turns: np.ndarray, samples: int, rng: Generator, *, lively: bool
) -> tuple[Floats, np.ndarray]:
    """Speech of unit power drawn from `voices`, and its (spans, 2) in seconds. Pauses inside turns stay.

    A `lively` talker has another pitch, mumbles at times, and hums in reply.
    """
    dry, spans = np.zeros(samples, np.float32), [np.empty((0, 2))]
    phrases = _phrases(voices, rng, lively=lively)
    pauses = pick([0.1, 0.3, 0.6, 0.9], rng)  # seconds between sentences, at most
    for start, stop in (turns * RATE).astype(int):
        level = gain(rng.normal(0, 2) - (rng.uniform(0, 6) if stop - start < RATE else 0))
        if lively and rng.random() < (0.3 if stop - start < RATE else 0.08):
            level = level * gain(-rng.uniform(3, 14))
        stop = min(stop, samples)
        while stop - start > RATE // 9:
            sound, found = next(phrases)
            if lively and rng.random() < (0.3 if stop - start < RATE else 0.04):
                sound = hum(sound, rng) * gain(-rng.uniform(0, 6))
                found = np.array([[0, len(sound) - len(_FADE)]])
            lead = min(found[0, 0], start)
            cut = found[-1, 1] - found[0, 0] > stop - start
            part = sound[found[0, 0] - lead :][: (stop if cut else samples) - start + lead] * level
            part[-len(_FADE) :] *= _FADE
            dry[start - lead : start - lead + len(part)] += part
            placed = np.minimum(found - found[0, 0] + start, stop)
            spans.append(placed[placed[:, 1] - placed[:, 0] > len(_FADE)] / RATE)
            start = placed[-1, 1] + int(rng.uniform(0.03, pauses) * RATE)
    return dry, bridged(np.concatenate(spans), _PAUSE)


def _phrases(voices: list[list[Clip]], rng: Generator, *, lively: bool) -> Iterator[tuple[Floats, np.ndarray]]:
    """Utterances without end, each from one of its pauses on, with a little of the quiet around it."""
    speed = log_uniform(0.87, 1.15, rng) if lively else 1
    while True:
        sound = pick(pick(voices, rng), rng).samples()
        sound = signal.sosfilt(_RUMBLE, sound)
        sound = sound if speed == 1 else at_speed(sound, speed * rng.uniform(0.97, 1.03))
        found = speech_spans(sound)
        if len(found):
            skipped = rng.integers(len(found)) if rng.random() < 0.4 else 0
            earlier, found = found[skipped - 1, 1] if skipped else 0, found[skipped:]
            margin = int(rng.uniform(0.03, 0.5 if lively else 0.15) * RATE)
            first = max(found[0, 0] - margin, earlier)
            yield (sound[first : found[-1, 1] + margin] / np.float32(np.sqrt(active_power(sound))), found - first)
