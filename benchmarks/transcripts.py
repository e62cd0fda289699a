"""Word errors of `transcribe` beside two baselines: python -m benchmarks.transcripts DATA MODEL

The reference is the same model's transcript of each talker's clean voice. Both baselines are told each talker's
best track. The loudness rule also gets the best of its settings for each scene, and our own packing and decoding.
"""

import argparse
import hashlib
import json
import re
import zlib
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

import talkspurt
from benchmarks.loudness_rule import loudness_results
from benchmarks.rivals import remembered
from benchmarks.tables import print_table
from talkspurt import Activity, Segment
from talkspurt.audio.spectra import RATE
from talkspurt.maths.assignment import best_matching
from talkspurt.speech.mixtures import active_power, speech_spans
from training import sounds
from training.corpus import Clip, Corpus, load_corpus, split_rows
from training.rooms import acoustics
from training.rooms.layout import draw_layout
from training.rooms.scene import in_room
from training.rooms.setup import Setup
from training.rooms.voices import long_voices

CONDITIONS = {"Lapels": ("lapels", 0), "Phones on a table": ("table", 2)}  # a layout, and its spare microphones
_READERS = ("librispeech", "commonvoice", "vctk")  # the others spell, count, or are learners whom Whisper cannot follow
_SPEECH = 24  # seconds that each talker has, at most
_INTERRUPTED = 0.5  # the share of turns that start before the last has ended
_NOISE_DB = -35
_CACHE = Path(__file__).parent.parent / "build" / "transcripts"


class Scene(NamedTuple):
    tracks: np.ndarray
    clean: list[np.ndarray]  # each talker's utterances, without the time between them
    truth: Activity
    nearest: list[int]  # each talker's track


def readers(corpus: Corpus) -> list[list[Clip]]:
    rows = split_rows(corpus.folder / "speech" / "speakers.csv", corpus.split)
    english = {row["file"] for row in rows if row["language"].startswith("en") and row["corpus"] in _READERS}
    return [voice for voice in long_voices(corpus, 12) if voice[0].name in english]


def phrases(voice: list[Clip]) -> Iterator[np.ndarray]:
    """A talker's first sentences, with long ones split at pauses. A cut word would have no right transcript."""
    said = 0
    for samples in (clip.samples() for clip in voice):
        spans, cuts = speech_spans(samples), [0]
        for end, start in zip(spans[:-1, 1], spans[1:, 0], strict=True):
            if start - end >= RATE // 4 and min(end - cuts[-1], len(samples) - start) >= 2 * RATE:
                cuts.append((start + end) // 2)
        for phrase in np.split(samples / active_power(samples) ** 0.5, cuts[1:]):
            if (said := said + len(phrase)) <= _SPEECH * RATE:
                yield phrase


def conversation(voices: list[list[Clip]], rng: Generator) -> tuple[np.ndarray, list[np.ndarray], Activity]:
    """Dry tracks, clean voices and labels."""
    turns = []
    for who, own in enumerate(list(phrases(voice)) for voice in voices):
        level = sounds.gain(rng.normal(0, 2))
        turns += [((number + rng.random()) / len(own), who, phrase * level) for number, phrase in enumerate(own)]
    dry, segments = np.zeros((len(voices), 2 * len(voices) * _SPEECH * RATE), np.float32), []
    free = np.full(len(voices), RATE)  # when each talker has finished
    for _, who, clip in sorted(turns, key=lambda turn: turn[0]):
        spans = speech_spans(clip)
        lead = rng.uniform(-2.5, -0.5) if rng.random() < _INTERRUPTED else rng.uniform(0.1, 1)
        at = max(free.max() + int(lead * RATE), free[who] + RATE // 2) - spans[0, 0]
        dry[who, at : at + len(clip)] += clip
        segments += [Segment(start, end, str(who)) for start, end in ((at + spans) / RATE).tolist()]
        free[who] = at + spans[-1, 1]
    clean = [np.concatenate([clip for _, owner, clip in turns if owner == who]) for who in range(len(voices))]
    length = free.max() + RATE
    return dry[:, :length], clean, Activity(segments, map(str, range(len(voices))), length / RATE)


def scene(corpus: Corpus, condition: str, number: int) -> Scene:
    """The same number gives the same conversation in each condition."""
    rng, pool, talkers = np.random.default_rng(number), readers(corpus), 2 + number % 3
    dry, clean, truth = conversation([pool[index] for index in rng.choice(len(pool), talkers, replace=False)], rng)
    rng, (kind, spare) = np.random.default_rng([zlib.crc32(condition.encode()), number]), CONDITIONS[condition]
    setup = Setup(kind, talkers, talkers + spare, t60=rng.uniform(0.3, 0.6))
    layout = draw_layout(kind, talkers, setup.microphones, setup.t60, 0, rng)
    tracks = in_room(setup, layout, list(dry), None, rng, acoustics.responses)
    level = np.median([active_power(track) for track in tracks]) ** 0.5 * sounds.gain(_NOISE_DB)
    tracks += level * np.stack([sounds.coloured_noise(tracks.shape[1], rng) for _ in tracks])
    return Scene(tracks * 0.9 / np.abs(tracks).max(), clean, truth, layout.distances().argmin(axis=1).tolist())


def words(text: str) -> list[str]:
    return re.findall(r"[\w']+", text.lower())


def word_errors(reference: Sequence[str], found: Sequence[str]) -> int:
    """Substitutions, deletions and insertions."""
    row = list(range(len(found) + 1))
    for done, wanted in enumerate(reference, 1):
        above, row = row, [done]
        for index, word in enumerate(found):
            row.append(min(above[index] + (word != wanted), above[index + 1] + 1, row[-1] + 1))
    return row[-1]


def talkers_errors(references: list[list[str]], found: list[list[str]]) -> int:
    """With the best matching of transcripts to talkers. Those that are left over count whole."""
    count = max(len(references), len(found))
    wanted, found = (each + [[]] * (count - len(each)) for each in (references, found))
    errors = np.array([[word_errors(reference, own) for own in found] for reference in wanted])
    return errors[best_matching(errors.max() + 1.0 - errors)].sum()


def kept(recognise: Callable[[], str], *key: object) -> list[str]:
    """A transcript that does not depend on talkspurt's methods, from the disk if it was made before."""
    parts = b"".join(each.tobytes() if isinstance(each, np.ndarray) else repr(each).encode() for each in key)
    path = _CACHE / f"{hashlib.sha1(parts).hexdigest()}.json"
    if not path.exists():
        _CACHE.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(recognise()))
    return words(json.loads(path.read_text()))


@cache
def _plain_model(model: str):
    from faster_whisper import WhisperModel

    return WhisperModel(model, device="cpu", compute_type="int8", cpu_threads=1)


def plain_whisper(samples: np.ndarray, model: str) -> list[str]:
    """As faster-whisper's own defaults hear it."""

    def recognise() -> str:
        segments, _ = _plain_model(model).transcribe(0.5 * samples / np.abs(samples).max(), language="en")
        return "".join(segment.text for segment in segments)

    return kept(recognise, samples, model)


def spoken(tracks: np.ndarray, model: str, **options) -> list[str]:
    """Each speaker's text, by `transcribe`."""
    talk = talkspurt.transcribe(tracks, sample_rate=RATE, model=model, language="en", threads=1, **options)
    return [" ".join(line.text for line in talk.lines if line.speaker == who) for who in talk.speakers]


def by_loudness_rule(scene: Scene, model: str) -> list[list[str]]:
    def error(found: Activity) -> float:
        return talkspurt.score(scene.truth, found).der

    silero, found = remembered("silero"), []
    choices = [sorted(set(scene.nearest)), list(range(len(scene.tracks)))]
    results = [(own, each) for own in choices for each in loudness_results(scene.tracks[own], len(scene.clean), silero)]
    own, best = min(results, key=lambda pair: error(pair[1]))
    for name in best.speakers:
        track, labels = scene.tracks[own[int(name)]], Activity(each for each in best.segments if each.speaker == name)
        found.append(kept(lambda: " ".join(spoken(track, model, labels=labels)), track, labels.segments, model))  # noqa: B023
    return found


def condition_row(condition: str, options: argparse.Namespace) -> list:
    totals, model = np.zeros(4), options.model
    for number in range(options.scenes):
        made = scene(load_corpus(options.data, "dev"), condition, number)
        references = [plain_whisper(voice, model) for voice in made.clean]
        transcripts = (
            list(map(words, spoken(made.tracks, model, multitrack=True))),
            [plain_whisper(made.tracks[index], model) for index in made.nearest],
            by_loudness_rule(made, model),
        )
        totals += [sum(map(len, references)), *(talkers_errors(references, found) for found in transcripts)]
    count, ours, raw, rule = totals
    return [condition, int(count), *(100 * totals[1:] / count), f"{ours / min(raw, rule):.2f}"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("model", help="a name or a folder, as for `transcribe`")
    parser.add_argument("--scenes", type=int, default=9)
    options = parser.parse_args()
    print_table(
        ["Word errors, %", "Words", "talkspurt", "Each raw track", "Loudness rule", "Ratio"],
        (condition_row(condition, options) for condition in CONDITIONS),
    )


if __name__ == "__main__":
    main()
