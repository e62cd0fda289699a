"""Errors, delay and speed of `SpeakerStream`: python -m benchmarks.live_speakers DATA [PART ...]

DER has no collar and includes overlap. Names are not matched afterwards: a talker must get that of their own track.
The rival sees the whole file, has its names matched, and gets the best of its settings for each row.
"""

import argparse
import time
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import soxr

import talkspurt
from benchmarks.loudness_rule import SETTINGS, loudness_results
from benchmarks.rivals import GRID, live_events, mask, remembered
from benchmarks.scenes import CONDITIONS, image_responses, scenes, truth
from benchmarks.tables import print_table
from talkspurt import Score
from talkspurt.audio.source import open_source
from talkspurt.audio.spectra import RATE
from talkspurt.speech.mixtures import span_mask
from training.corpus import Corpus, load_corpus
from training.live_speakers.scenes import without_speech
from training.rooms import acoustics
from training.rooms.scene import Scene
from training.sounds import gain

CHUNK = 0.032  # seconds
WORN = [name for name in CONDITIONS if not name.startswith(("Phones", "15 wall"))]  # a microphone for each talker
PARTS = ("accuracy", "troubles", "noises", "heavy-bleed", "speed")


@dataclass
class Tally:
    """Frames of speech and of error, and the seconds from each true start to its event."""

    speech: int = 0
    errors: int = 0
    delays: list[float] = field(default_factory=list)

    @property
    def der(self) -> float:
        return 100 * self.errors / self.speech

    def add(self, tracks: np.ndarray, spans: list[np.ndarray], rate: int = RATE) -> "Tally":
        """Stream the tracks, and score them. Tracks beyond `spans` are nobody's."""
        frames, spans = int(tracks.shape[1] / rate / GRID), [*spans, *[np.empty((0, 2))] * (len(tracks) - len(spans))]
        times, arrivals = stream_through(tracks, rate)
        true, found = (np.array([mask(own, frames) for own in each]) for each in (spans, times))
        self.speech += true.sum()
        self.errors += (np.maximum(true.sum(axis=0), found.sum(axis=0)) - (true & found).sum(axis=0)).sum()
        for own, heard, arrived in zip(spans, times, arrivals, strict=True):
            for (start, end), arrival in zip(heard, arrived[:, 0], strict=True):
                self.delays += [arrival - first for first, last in own if first < end and last > start][:1]
        return self


def stream_through(tracks: np.ndarray, rate: int) -> tuple[list[np.ndarray], list[np.ndarray]]:
    """For each track, the (segments, 2) times of its events, and the times at which they came."""
    stream, size = talkspurt.SpeakerStream(rate, channels=len(tracks)), round(CHUNK * rate)
    heard: dict[str, list] = {name: [] for name in stream.names}
    for start in range(0, tracks.shape[1] + size, size):
        chunk = tracks[:, start : start + size]
        for _, at, name in stream.push(chunk) if chunk.size else stream.flush():
            heard[name].append((at, stream.time))
    events = [np.reshape(own, (-1, 2, 2)) for own in heard.values()]
    return [own[..., 0] for own in events], [own[..., 1] for own in events]


def condition_row(condition: str, drawn: Iterable[Scene]) -> list:
    ours, theirs = Tally(), [Score()] * len(SETTINGS)
    for scene in drawn:
        ours.add(scene.tracks, scene.spans)
        results, labels = loudness_results(scene.tracks, len(scene.spans), remembered("silero")), truth(scene)
        theirs = [total + talkspurt.score(labels, each) for total, each in zip(theirs, results, strict=True)]
    best = 100 * min(total.der for total in theirs)
    delays = [round(1000 * each) for each in np.percentile(ours.delays, [50, 90])]
    return [condition, ours.der, best, f"{ours.der / best:.2f}", *delays]


def _gains(scene: Scene, first: int) -> tuple:
    tracks = scene.tracks.copy()
    tracks[0, first:] *= gain(-20)
    return tracks, scene.spans


def _muted(scene: Scene) -> tuple:
    """The first talker goes on talking, and nobody should be marked for that."""
    tracks, own = scene.tracks.copy(), scene.spans[0]
    tracks[0, 40 * RATE : 80 * RATE] = 0
    return tracks, [np.vstack([own[own[:, 0] < 40].clip(max=40), own[own[:, 1] > 80].clip(80)]), *scene.spans[1:]]


def _monologue(scene: Scene) -> tuple:
    """Three minutes of the stretches in which the others are silent, and then the scene."""
    length, talker = scene.tracks.shape[1], np.argmax([np.diff(own).sum() for own in scene.spans])
    others = np.vstack([own for who, own in enumerate(scene.spans) if who != talker]) + np.array([-0.3, 0.8])
    alone = np.resize(np.flatnonzero(~span_mask((others * RATE).astype(int), length)), 180 * RATE)
    spans = [own + 180 for own in scene.spans]
    edges = np.diff(span_mask((scene.spans[talker] * RATE).astype(int), length)[alone], prepend=False, append=False)
    spans[talker] = np.vstack([np.flatnonzero(edges).reshape(-1, 2) / RATE, spans[talker]])
    return np.hstack([scene.tracks[:, alone], scene.tracks]), spans


def _at_rate(scene: Scene, rate: int) -> tuple:
    return soxr.resample(scene.tracks.T, RATE, rate).T, scene.spans, rate


TROUBLES: dict[str, Callable[[Scene], tuple]] = {
    "None": lambda scene: (scene.tracks, scene.spans),
    "One track a further 20 dB down": lambda scene: _gains(scene, 0),
    "One track turned down by 20 dB midway": lambda scene: _gains(scene, 60 * RATE),
    "One track muted for 40 s while its wearer talks on": _muted,
    "A further track of digital silence": lambda scene: (np.pad(scene.tracks, ((0, 1), (0, 0))), scene.spans),
    "One person talks alone for the first three minutes": _monologue,
    "8 kHz": lambda scene: _at_rate(scene, 8000),
    "44.1 kHz": lambda scene: _at_rate(scene, 44100),
}


def trouble_rows(drawn: list[Scene]) -> Iterator[list]:
    for name, change in TROUBLES.items():
        tally = Tally()
        for scene in drawn:
            tally.add(*change(scene))
        yield [name, tally.der]


def noises_row(corpus: Corpus, count: int) -> list:
    """The share of the time in which anyone is marked, beside that of a `Stream` on each track."""
    ours, theirs = [], []
    for number in range(count):
        tracks = without_speech(corpus, np.random.default_rng(number))[1].tracks
        frames = int(tracks.shape[1] / RATE / GRID)
        ours.append(mask(np.vstack(stream_through(tracks, RATE)[0]), frames).mean())
        theirs.append(np.any([live_events(track) for track in tracks], axis=0).mean())
    return ["Noises from the talkers' places", 100 * np.mean(ours), 100 * np.mean(theirs)]


def heavy_bleed(folder: Path) -> list:
    path, labels = folder / "heavy-bleed.m4a", talkspurt.read(folder / "heavy-bleed.rttm")
    with open_source(path, None) as source:
        tracks = np.concatenate(list(source.blocks()), axis=1)
    ours = Tally().add(tracks, [labels.spans()[name] for name in ("ch1", "ch2")])
    offline = talkspurt.score(labels, talkspurt.detect_speakers(path))
    return [path.name, ours.der, 100 * offline.der, round(1000 * np.median(ours.delays))]


def speed_row(scene: Scene, tracks: int, rate: int) -> list:
    """The best of three runs of 20 s, in CPU time."""
    audio = np.stack([np.roll(scene.tracks[each % len(scene.tracks)], 9 * each) for each in range(tracks)])
    audio = soxr.resample(audio[:, : 20 * RATE].T, RATE, rate).T
    chunks, times = [each.copy() for each in np.split(audio, round(20 / CHUNK), axis=1)], []
    for _ in range(3):
        stream, started = talkspurt.SpeakerStream(rate), time.process_time()
        for chunk in chunks:
            stream.push(chunk)
        times.append((time.process_time() - started) / len(chunks))
    return [tracks, rate, round(1e6 * min(times)), round(CHUNK / min(times))]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("parts", nargs="*", help=f"some of {', '.join(PARTS)} (default: all)")
    parser.add_argument("--rows", nargs="+", type=int, help="only these conditions, counted from 1")
    parser.add_argument("--scenes", type=int, default=24)
    parser.add_argument("--pyroomacoustics", action="store_true", help="its acoustics, not those of training")
    options = parser.parse_args()
    if unknown := set(options.parts) - set(PARTS):
        parser.error(f"no such part: {', '.join(sorted(unknown))}")
    parts, responses = options.parts or PARTS, image_responses if options.pyroomacoustics else acoustics.responses

    def drawn(condition: str, count: int = options.scenes) -> Iterator[Scene]:
        return scenes(load_corpus(options.data, "dev"), condition, count, responses)

    if "accuracy" in parts:
        chosen = [name for number, name in enumerate(WORN, 1) if number in (options.rows or [number])]
        print_table(
            ["DER, %", "`SpeakerStream`", "Rival", "Ratio", "Median start, ms", "90% of starts, ms"],
            (condition_row(condition, drawn(condition)) for condition in chosen),
        )
    if "troubles" in parts:
        print_table(["Lapels, with this trouble", "DER, %"], trouble_rows(list(drawn("Lapels"))))
    if "noises" in parts:
        header = ["Time marked, %", "`SpeakerStream`", "A `Stream` on each track"]
        print_table(header, [noises_row(load_corpus(options.data, "dev"), options.scenes)])
    if "heavy-bleed" in parts:
        header = ["DER, %", "`SpeakerStream`", "`speakers`", "Median start, ms"]
        print_table(header, [heavy_bleed(options.data / "two-mics")])
    if "speed" in parts:
        *_, scene = drawn("Lapels", 3)
        print_table(
            ["Tracks", "Rate, Hz", "µs for 32 ms", "Times real time"],
            (speed_row(scene, *each) for each in ((2, 16000), (2, 48000), (4, 48000), (8, 48000), (16, 48000))),
        )


if __name__ == "__main__":
    main()
