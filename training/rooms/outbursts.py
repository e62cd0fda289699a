"""Sounds of a talker besides their ordinary speech: laughs, soft replies, whispers, shouts and coughs."""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from talkspurt.audio.spectra import RATE
from talkspurt.labels.spans import bridged, true_runs
from talkspurt.speech.mixtures import active_power
from talkspurt.support.arrays import Floats
from training import sounds
from training.corpus import Clip, Corpus
from training.sounds import gain, log_uniform, pick
from training.speech import vocoder
from training.speech.sources import lively


class Kind(NamedTuple):
    share: float
    level_db: tuple[float, float]  # the range, against the talker's speech


class Outburst(NamedTuple):
    start: float  # seconds
    end: float
    kind: str


KINDS = {
    "laugh": Kind(0.33, (-16, 6)),
    "backchannel": Kind(0.4, (-24, -8)),
    "whisper": Kind(0.08, (-24, -8)),
    "shout": Kind(0.04, (0, 12)),
    "cough": Kind(0.15, (-14, 6)),  # or a sneeze, a grunt or a cry
}
_VOCODED = {"laugh": vocoder.laughed, "whisper": vocoder.whispered, "shout": vocoder.shouted}
_LONGEST = 4 * RATE  # samples
_STEP = RATE // 100  # samples
_AUDIBLE_DB = 25  # below its loudest moment, a sound has ended
_PAUSE = 30  # steps between two bursts of one laugh
_APART = 0.3  # seconds from the talker's speech and other outbursts
_PHRASE = 0.4  # seconds of speech that a sound can be made of
_TRIES = 8


def add_outbursts(
    speech: Floats, spans: np.ndarray, per_minute: float, kinds: dict[str, Kind], corpus: Corpus, rng: Generator
) -> list[Outburst]:
    """Add them to one talker's dry `speech`, outside its `spans`. Others may be speaking meanwhile."""
    phrases = (spans[np.diff(spans)[:, 0] > _PHRASE] * RATE).astype(int)
    if not len(phrases):
        return []
    level, taken, added = np.float32(np.sqrt(active_power(speech))), spans, []
    shares = np.array([kind.share for kind in kinds.values()])
    for name in rng.choice(list(kinds), rng.poisson(per_minute * len(speech) / RATE / 60), p=shares / shares.sum()):
        sound = _faded(_sound(name, speech[slice(*pick(phrases, rng))], corpus, rng)[: len(speech) // 2])
        if not len(audible := _audible(sound)):
            continue
        for at in rng.integers(len(speech) - len(sound), size=_TRIES):
            if not ((taken[:, 0] - _APART < (at + len(sound)) / RATE) & (taken[:, 1] + _APART > at / RATE)).any():
                speech[at : at + len(sound)] += (
                    sounds.normalised(sound) * level * gain(rng.uniform(*kinds[name].level_db))
                )
                added += [Outburst(*span, str(name)) for span in ((audible + at) / RATE).tolist()]
                taken = np.vstack([taken, (at + np.array([0, len(sound)])) / RATE])
                break
    return sorted(added)


def human_noises(corpus: Corpus, *words: str) -> list[Clip]:
    """Those with one of the `words` in their file's name."""
    return [clip for clip in corpus.noises_by_kind["human"] if any(word in clip.name for word in words)]


def _sound(kind: str, said: Floats, corpus: Corpus, rng: Generator) -> Floats:
    """A real sound of this kind, or one made of what the talker has `said`."""
    if kind == "backchannel":  # an "mm-hm", or a syllable or two in place of a "yeah"
        return sounds.hum(said, rng) if rng.random() < 0.6 else said[: int(rng.uniform(0.25, 0.6) * RATE)]
    length = int(log_uniform(0.7 * RATE, _LONGEST, rng))
    real = _real(kind, corpus, rng)
    if kind in _VOCODED and (not real or rng.random() < 0.3):
        return _VOCODED[kind](vocoder.analysed(said[:length]), rng)[:length]
    sound = pick(real, rng).samples()
    sound = sound[max(pick(_audible(sound), rng)[0] - _STEP, 0) :][:length]
    return sounds.filtered(sounds.at_speed(sound, log_uniform(0.8, 1.2, rng)), 3, rng)


def _real(kind: str, corpus: Corpus, rng: Generator) -> list[Clip]:
    if kind == "laugh":
        return human_noises(corpus, "laugh") + lively(corpus, "laughter")
    if kind == "cough":
        return human_noises(corpus, "cough", "sneez") if rng.random() < 0.5 else lively(corpus, "vocal")
    return lively(corpus, kind) if kind in corpus.lively else []  # only `dev` has real whispers


def _faded(sound: Floats) -> Floats:
    ramp = np.arange(len(sound), dtype=np.float32) / _STEP
    return sound * np.minimum(np.minimum(ramp, ramp[::-1] / 3), 1)


def _audible(sound: Floats) -> np.ndarray:
    """(spans, 2) samples."""
    powers = sound[: len(sound) // _STEP * _STEP].reshape(-1, _STEP).var(axis=1)
    return bridged(true_runs(powers > powers.max(initial=0) * gain(-_AUDIBLE_DB) ** 2), _PAUSE) * _STEP
