"""Random clean talk with its labels."""

import numpy as np
from numpy.random import Generator

from talkspurt.audio.spectra import RATE
from talkspurt.labels.spans import bridged
from talkspurt.speech.mixtures import span_mask, speech_spans
from talkspurt.support.arrays import Flags, Floats
from training import sounds
from training.corpus import Corpus
from training.sounds import gain, log_uniform, pick

_WORD_CORPORA = ("speech_commands", "speech_commands", "arabic_commands", "klettres", "ktuberling", "tuxpaint", "fsdd")
_ACTED_CORPORA = ("emodb", "fillets", "super_dialogue", "picovoice_commands", "thorsten", "librispeech")


def talk(corpus: Corpus, samples: int, rng: Generator) -> tuple[Floats, Flags]:
    """Sentences and brief replies by one or more voices, with pauses of any length, and where they speak."""
    speech, spans = np.zeros(samples, np.float32), []
    voice, speed, level = None, 1.0, 0.0
    draw = rng.random()
    kinds = _WORD_CORPORA if draw < 0.13 else _ACTED_CORPORA if draw > 0.83 else None
    lone_words = draw < 0.18
    usual_pause = (rng.uniform(1, 3) if lone_words else log_uniform(0.08, 3, rng)) * RATE
    spread_db = 7 if rng.random() < 0.2 else 3  # between voices
    at = int(rng.uniform(0 if lone_words else -0.3, 0.35) * samples)
    while at < samples:
        if voice is None or rng.random() < 0.35:
            voices = corpus.voices_by_kind.get(pick(kinds, rng), corpus.voices) if kinds else corpus.voices
            speed = log_uniform(0.82, 1.2, rng) if rng.random() < 0.85 else log_uniform(0.72, 1.45, rng)
            voice, level = pick(voices, rng), rng.normal(0, spread_db)
        utterance = pick(voice, rng).samples()
        while not lone_words and rng.random() < 0.3:
            utterance = sounds.drawled(utterance, rng)
        found = speech_spans(utterance)
        if not len(found):
            continue
        first, last = max(found[0, 0] - RATE // 4, 0), len(utterance)
        softer = 0.0
        if spans and not lone_words and rng.random() < 0.1:
            utterance = sounds.hum(utterance, rng)
            first, last, found = 0, len(utterance), np.array([[160, len(utterance) - 160]])
            softer = rng.uniform(0, 12)
        elif rng.random() < 0.15 or (lone_words and found[-1, 1] - found[0, 0] > RATE):  # one word
            start, stop = pick(found, rng)
            stop = min(stop, start + int(log_uniform(0.13, 0.6, rng) * RATE))
            first, last, found = max(start - 800, 0), stop, np.array([[start, stop]])
            utterance[stop - 480 : stop] *= np.linspace(1, 0, 480, dtype=np.float32)
        first = max(first, min(first - int(at * speed), last - 800))
        at = max(at, 0)
        part = sounds.at_speed(utterance[first : min(last, first + int((samples - at) * speed) + 800)], speed)
        scale = gain(level - softer + rng.normal(0, 1.5)) / (1e-6 + utterance[span_mask(found, len(utterance))].std())
        speech[at : at + len(part)] += part[: samples - at] * scale
        spans.append(at + (np.maximum(found - first, 0) / speed).astype(int))
        if rng.random() < 0.06 and not lone_words:  # someone cuts in
            voice, at = None, at + max(int(len(part) * rng.uniform(0.3, 0.9)), RATE // 4)
        else:
            at += max(len(part) + int(rng.exponential(usual_pause)) - RATE * 2 // 5, RATE // 4)
    edges = np.concatenate([np.empty((0, 2), int), *spans])
    edges = edges[edges[:, 1] > edges[:, 0]]
    return speech, span_mask(bridged(edges[edges[:, 0].argsort()], RATE // 5), samples)
