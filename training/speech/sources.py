"""What the mixtures are drawn from: the corpus, and what is made from it once."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from talkspurt.audio.spectra import RATE
from talkspurt.support.arrays import Floats
from training.corpus import Clip, Corpus, as_pcm, load_corpus, remembered
from training.sounds import at_speed, log_uniform, pick
from training.speech import music, vocoder
from training.speech.teachers import Taught, taught

_STYLES = {"whisper": vocoder.whispered, "shout": vocoder.shouted, "song": vocoder.sung, "laugh": vocoder.laughed}
_LONGEST = 6 * RATE  # samples of an utterance that are vocoded
_IMITATED = ("animal", "animal", "music", "music", "signal", "machine", "domestic")  # kinds of noise
_BODILY = ("cough", "sneez", "breath")  # in the names of noise files


@dataclass(frozen=True)
class Sources:
    corpus: Corpus
    vocoded: dict[str, list[Clip]]  # by style
    electronic: list[Clip]
    taught: list[Taught]
    laughs: list[Clip]
    bodily: list[Clip]  # coughs, sneezes and breaths
    cries: list[Clip]  # grunts, screams and other wordless sounds of a voice


def sources_of(corpus: Corpus) -> Sources:
    return _sources(corpus.folder, corpus.split)


@cache
def _sources(folder: Path, split: str) -> Sources:
    corpus = load_corpus(folder, split)
    firsts = [voice[0] for voice in corpus.voices]
    vocoded = remembered("vocoded", firsts, lambda: _vocoded(corpus))
    pieces = remembered("electronic", firsts, lambda: _electronic(len(firsts) // 3))
    human = corpus.noises_by_kind["human"]
    return Sources(
        corpus,
        {name: [Clip("", name, pcm) for pcm in vocoded[index :: len(_STYLES)]] for index, name in enumerate(_STYLES)},
        [Clip("", "music", pcm) for pcm in pieces],
        taught(corpus),
        [clip for clip in human if "laugh" in clip.name] + lively(corpus, "laughter"),
        [clip for clip in human if any(word in clip.name for word in _BODILY)],
        lively(corpus, "vocal"),
    )


@cache
def slow_whispers(folder: Path, split: str) -> list[Clip]:
    """One for each talker."""
    rng, voices = np.random.default_rng(0), load_corpus(folder, split).voices

    def made() -> list[np.ndarray]:
        calm = (vocoder.analysed(voice[rng.integers(len(voice))].samples(0, _LONGEST // 2)) for voice in voices)
        return [_stored(vocoder.whispered(vocoder.deliberate(voice, rng), rng)) for voice in calm]

    return [Clip("", "whisper", pcm) for pcm in remembered("slow-whispers", [voice[0] for voice in voices], made)]


@cache
def imitations(folder: Path, split: str) -> list[Clip]:
    """Noises through the vocoder: a voice's pitch or breath, but no words. So its sound alone is no sign of speech."""
    kinds = load_corpus(folder, split).noises_by_kind
    clips = [clip for kind in _IMITATED for clip in kinds[kind] if len(clip.pcm) > RATE // 2]

    def made() -> list[np.ndarray]:
        rng, found = np.random.default_rng(0), []
        for clip in clips:
            start = rng.integers(max(len(clip.pcm) - _LONGEST, 1))
            noise = vocoder.analysed(at_speed(clip.samples(start, start + _LONGEST // 2), log_uniform(0.5, 1.2, rng)))
            voiced = noise._replace(voicing=np.maximum(noise.voicing, rng.uniform(0, 1.2)).clip(0, 1))
            found.append(
                _stored(pick([vocoder.shouted, vocoder.sung, vocoder.sung, vocoder.whispered], rng)(voiced, rng))
            )
        return found

    return [Clip("", "imitation", pcm) for pcm in remembered("imitations", clips, made)]


def lively(corpus: Corpus, kind: str) -> list[Clip]:
    return [clip for voice in corpus.lively[kind] for clip in voice]


def _vocoded(corpus: Corpus) -> list[np.ndarray]:
    """An utterance of each talker, in each style."""
    rng, made = np.random.default_rng(0), []
    for voice in corpus.voices:
        analysed = vocoder.analysed(voice[rng.integers(len(voice))].samples(0, _LONGEST))
        made += [_stored(style(analysed, rng)) for style in _STYLES.values()]
    return made


def _electronic(count: int) -> list[np.ndarray]:
    rng = np.random.default_rng(0)
    return [_stored(music.electronic(10 * RATE, rng)) for _ in range(count)]


def _stored(sound: Floats) -> np.ndarray:
    return as_pcm(sound * (0.7 / (np.abs(sound).max() + 1e-9)))
