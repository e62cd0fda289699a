"""Test recordings of people as they really sound, from the `dev` split: shouts, whispers, song and quiet talkers."""

import io
from collections.abc import Callable, Iterable, Sequence

import numpy as np
import soundfile
import soxr
from scipy import signal

from benchmarks import cases
from benchmarks.cases import Case
from benchmarks.rivals import grid_frames, mask
from talkspurt.audio.spectra import RATE
from talkspurt.labels.spans import bridged
from talkspurt.speech.mixtures import noise_gain, speech_spans
from training.corpus import Clip, Corpus
from training.sounds import coloured_noise, gain, normalised, pick
from training.speech import vocoder
from training.speech.noises import from_afar

Clips = Sequence[Sequence[Clip]]
_ELECTRONIC = ("colobot", "freedroid", "hyperrogue", "opsound", "redeclipse", "sonicpi", "supertuxkart", "warmux")
_SCENES = 24


def clips(corpus: Corpus, *kinds: str) -> list[Clip]:
    return [clip for kind in kinds for voice in corpus.lively[kind] for clip in voice]


def with_hiss(case: Case, under_db: float, rng: np.random.Generator) -> Case:
    return cases.in_noise(case, coloured_noise(len(case.audio), rng), under_db, rng)


def alone(sounds: Iterable[np.ndarray]) -> list[Case]:
    """Each sound by itself, between two seconds of a quiet room, and labelled from its start to its end."""
    rng, made = np.random.default_rng(0), []
    for sound in sounds:
        audio, spans = np.pad(sound, RATE), bridged(speech_spans(sound), len(sound))
        labels = mask(1 + (spans if len(spans) else np.array([[0, len(sound)]])) / RATE, grid_frames(audio))
        made.append(with_hiss(Case(audio, labels), 30, rng))
    return made


def vocoded(corpus: Corpus, style: Callable) -> list[np.ndarray]:
    """An utterance of every third talker, in a style of the vocoder that training uses too."""
    rng = np.random.default_rng(0)
    return [style(vocoder.analysed(voice[0].samples(0, 6 * RATE)), rng) for voice in corpus.voices[::3]]


def beside_talk(corpus: Corpus, quiet: Clips, under_db: float, over_noise_db: float) -> list[Case]:
    """A talker, and quiet voices in the pauses. The labels are the quiet ones'."""
    rng, made = np.random.default_rng(0), []
    for _ in range(_SCENES):
        turns, labels = [], []
        for voices, level_db in [(corpus.voices, under_db), (quiet, 0)] * 3:
            sound = pick(pick(voices, rng), rng).samples(0, 8 * RATE)
            turns.append(np.pad(normalised(sound) * gain(level_db), (0, RATE // 4 + -len(sound) % 160)))
            labels.append(mask(speech_spans(sound) / RATE, grid_frames(turns[-1])) & (level_db == 0))
        audio = np.concatenate(turns)
        audio += coloured_noise(len(audio), rng) * gain(-over_noise_db)
        made.append(Case(audio * np.float32(0.7 / np.abs(audio).max()), np.concatenate(labels)))
    return made


def thin(corpus: Corpus) -> list[Case]:
    """Nothing below 1.5 kHz, as from an earpiece."""
    rng, high = np.random.default_rng(0), signal.butter(8, 1500, "highpass", fs=RATE, output="sos")
    talks = [cases.talk(corpus.voices, cases.SECONDS, rng) for _ in range(_SCENES)]
    return [with_hiss(Case(signal.sosfilt(high, audio).astype(np.float32), labels), 30, rng) for audio, labels in talks]


def trimmed_words(corpus: Corpus) -> list[Case]:
    """Utterances of under a second, with nothing before or after the speech."""
    made = []
    for clip in (clip for voice in corpus.voices for clip in voice if len(clip.pcm) < 1.5 * RATE):
        spans = speech_spans(clip.samples())
        if len(spans) == 1:
            word = clip.samples(*spans[0])
            made.append(Case(word, np.ones(grid_frames(word), bool)))
    return made


def laughter_in_talk(corpus: Corpus) -> list[Case]:
    """A laugh between two sentences. The labels are the laugh's."""
    rng, made = np.random.default_rng(0), []
    for laugh in clips(corpus, "laughter"):
        before, after = (normalised(_tight(pick(pick(corpus.voices, rng), rng))) for _ in range(2))
        middle = np.pad(normalised(_tight(laugh)[: 2 * RATE]), RATE // 10)
        audio = np.concatenate([before, middle, after])
        labels = mask([(len(before) / RATE, (len(before) + len(middle)) / RATE)], grid_frames(audio))
        made.append(with_hiss(Case(audio, labels), 30, rng))
    return made


def _tight(clip: Clip) -> np.ndarray:
    spans = speech_spans(clip.samples())
    return clip.samples(spans[0, 0], spans[-1, 1]) if len(spans) else clip.samples()


def songs(corpus: Corpus) -> list[Case]:
    """Real solo singing over each piece of music, 3 dB under to 6 dB over it, with instrumental breaks."""
    rng, lines = np.random.default_rng(0), []
    for clip in clips(corpus, "singing"):
        lines += [clip.samples(*span) for span in bridged(speech_spans(clip.samples()), RATE // 4)]
    lines, made = [line for line in lines if len(line) > RATE], []
    for music in corpus.noises_by_kind["music"]:
        parts = [each for _ in range(3) for each in (np.zeros(4 * RATE, np.float32), normalised(pick(lines, rng)))]
        edges = np.cumsum([len(part) for part in parts]).reshape(-1, 2) / RATE
        audio = np.pad(np.concatenate(parts), (0, RATE))
        made.append(
            cases.in_noise(Case(audio, mask(edges, grid_frames(audio))), music.samples(), rng.uniform(-3, 6), rng)
        )
    return made


def electronic_music(corpus: Corpus) -> list[Clip]:
    """The pieces from games and collections whose music is mostly synthesised."""
    return [clip for clip in corpus.noises_by_kind["music"] if any(name in clip.name for name in _ELECTRONIC)]


def coughs(corpus: Corpus) -> list[np.ndarray]:
    """Coughs, sneezes and breaths at three speeds, as there are few."""
    found = [
        clip for clip in corpus.noises_by_kind["human"] if any(w in clip.name for w in ("cough", "sneez", "breath"))
    ]
    found += [clip for clip in clips(corpus, "vocal") if "stendhal" in clip.name]
    return [soxr.resample(clip.samples(), RATE * speed, RATE) for clip in found for speed in (0.85, 1, 1.15)]


def through_gsm(audio: np.ndarray) -> np.ndarray:
    file = io.BytesIO()
    soundfile.write(file, soxr.resample(audio, RATE, 8000).clip(-1, 1), 8000, "GSM610", format="WAV")
    file.seek(0)
    return np.resize(soxr.resample(soundfile.read(file, dtype="float32")[0], 8000, RATE), len(audio))


def with_background(corpus: Corpus, pauses: tuple[int, int]) -> tuple[list[Case], list[Case]]:
    """A near talker, and talk across the room 20 dB down: labelled for the one, and for the other alone after it."""
    rng, own, behind = np.random.default_rng(0), [], []
    for _ in range(_SCENES):
        near = cases.talk([pick(corpus.voices, rng)], 22 + pauses[1], rng, pauses)
        far = cases.talk(corpus.voices, 22 + pauses[1], rng, pauses=(0, 0.5))
        heard = from_afar(far.audio, corpus, rng)
        audio = near.audio + heard * np.float32(noise_gain(near.audio, heard, 20))
        own.append(with_hiss(Case(audio, near.labels), 40, rng))
        behind.append(Case(own[-1].audio, far.labels & ~near.labels & (near.labels.cumsum() > 0)))
    return own, behind
