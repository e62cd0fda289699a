"""How often tracks are put in the right place: python -m benchmarks.alignment DATA

A placing is right if 95% of the speech that both tracks recorded is within 35 ms of the truth. Where the right thing
is to leave a track alone, its offset, drift and drops must be exactly zero.
"""

import argparse
from collections.abc import Callable, Iterator
from functools import cache
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np
import soundfile
import soxr
from numpy.random import Generator

from benchmarks.tables import print_table
from talkspurt import Alignment
from talkspurt.audio.spectra import FRAME_STEP, RATE
from talkspurt.recording.alignment import align
from talkspurt.recording.frames import analyse
from training import sounds
from training.corpus import Corpus, load_corpus
from training.rooms.scene import simulate
from training.rooms.setup import Setup
from training.rooms.views import HeldFrames
from training.sounds import gain, log_uniform, pick

_TOLERANCE = 0.035  # seconds
_REUSES = 4  # trials on one simulated scene


class Trial(NamedTuple):
    tracks: list[HeldFrames]
    truth: Alignment = Alignment()  # of every track but the first


def frames(track: np.ndarray) -> HeldFrames:
    return HeldFrames(np.concatenate(list(analyse([track[None].astype(np.float32)], 1)), axis=1))


def scenes(corpus: Corpus, rng: Generator, layout: str, talkers: int, microphones: int, **setup) -> Iterator:
    """Each scene's tracks, _REUSES times. Hiss replaces the room noise, of which every track gets a shifted copy."""
    hiss_db = setup.pop("hiss_db", (35, 50))
    while True:
        conditions = Setup(layout, talkers, microphones, t60=rng.uniform(0.25, 0.7), snr_db=90, **setup)
        tracks = simulate(conditions, corpus, rng).tracks
        for _ in range(_REUSES):
            yield [track + level(track) * gain(-rng.uniform(*hiss_db)) * noise(track, rng) for track in tracks]


def level(track: np.ndarray) -> float:
    """The amplitude of the loud speech on a track."""
    return float(np.percentile(track[: len(track) // 1600 * 1600].reshape(-1, 1600).std(axis=1), 98))


def noise(track: np.ndarray, rng: Generator) -> np.ndarray:
    return rng.standard_normal(len(track), np.float32)


def started_apart(first: np.ndarray, second: np.ndarray, rng: Generator, longest: float = 20) -> Trial:
    """Either starts up to `longest` seconds later, and the second drifts."""
    offset, ppm = rng.uniform(-longest, longest), rng.uniform(-300, 300)
    second = soxr.resample(second[max(round(offset * RATE), 0) :], RATE, RATE * (1 + ppm * 1e-6))
    return Trial([frames(first[max(round(-offset * RATE), 0) :]), frames(second)], Alignment(offset, ppm))


def with_echo(hearer: np.ndarray, source: np.ndarray, corpus: Corpus, rng: Generator) -> np.ndarray:
    """The hearer's track with the source 0.08 to 1.5 s late and 10 to 45 dB down, through a measured room."""
    echo = sounds.filtered(source, 3, rng, pick(corpus.responses, rng).samples(24, RATE // 2))
    echo = np.pad(echo, (round(log_uniform(0.08, 1.5, rng) * RATE), 0))[: len(hearer)]
    return hearer + echo * (level(hearer) / level(echo) * gain(-rng.uniform(10, 45)))


def real_dialogue(corpus: Corpus, rng: Generator) -> Iterator[Trial]:
    tracks = soundfile.read(corpus.folder / "two-mics" / "utep_21d.flac", dtype="float32")[0].T
    while True:
        yield started_apart(*tracks[rng.permutation(2)], rng)


def headsets(hiss_db: tuple[float, float], longest: float) -> Callable:
    def trials(corpus: Corpus, rng: Generator) -> Iterator[Trial]:
        for tracks in scenes(corpus, rng, "headsets", 2, 2, hiss_db=hiss_db, movement=0.05):
            yield started_apart(*tracks, rng, longest)

    return trials


def lapel_and_room(talkers: int) -> Callable:
    def trials(corpus: Corpus, rng: Generator) -> Iterator[Trial]:
        for tracks in scenes(corpus, rng, "lapels", talkers, talkers + 1, seconds=60):
            yield started_apart(*(tracks[index] for index in rng.permutation([0, -1])), rng, 2)

    return trials


def paused(corpus: Corpus, rng: Generator) -> Iterator[Trial]:
    """One to three pauses of 17 to 70 s, each in either recorder, with at least 50 s between them."""
    for tracks in scenes(corpus, rng, "lapels", 2, 2, seconds=420):
        records, drops = [frames(track).records for track in tracks], []
        kept = np.ones((2, records[0].shape[1]), bool)
        for place in np.sort(rng.permutation([50, 175, 300])[: rng.integers(1, 4)]):
            start, length = round((place + rng.uniform(0, 5)) / FRAME_STEP), round(rng.uniform(17, 70) / FRAME_STEP)
            kept[which := rng.integers(2), start : start + length] = False
            drops.append((kept[0, :start].sum() * FRAME_STEP, length * FRAME_STEP * (1 if which else -1)))
        cut = [HeldFrames(own[:, keep]) for own, keep in zip(records, kept, strict=True)]
        yield Trial(cut, Alignment(drops=tuple(drops)))


def echoes(talkers: int, ways: list[tuple[int, int]], music: bool = False) -> Callable:
    def trials(corpus: Corpus, rng: Generator) -> Iterator[Trial]:
        for tracks in scenes(corpus, rng, "remote", talkers, talkers, hiss_db=(45, 70)):
            if music:
                tune = sounds.recorded_noise(corpus.noises_by_kind["music"], len(tracks[0]), rng)
                tracks[0] = tracks[0] + tune * (level(tracks[0]) / level(tune) * gain(-rng.uniform(0, 20)))
            heard = list(tracks)
            for source, hearer in ways:
                heard[hearer] = with_echo(heard[hearer], tracks[source], corpus, rng)
            yield Trial([frames(heard[index]) for index in rng.permutation(talkers)])

    return trials


def unrelated(corpus: Corpus, rng: Generator) -> Iterator[Trial]:
    """Stretches of 20 s to 2 minutes from different conversations."""
    lapels = scenes(corpus, rng, "lapels", 2, 2)
    track = cache(lambda _: frames(next(islice(lapels, _REUSES - 1, None))[0]).records)
    while True:
        pair = [track(number) for number in rng.permutation(24)[:2]]
        yield Trial([HeldFrames(records[:, rng.integers(records.shape[1] - 1250) :]) for records in pair])


ROWS: dict[str, tuple[Callable[[Corpus, Generator], Iterator[Trial]], int]] = {
    "A real dialogue with little bleed, up to 20 s apart": (real_dialogue, 200),
    "Headsets, hiss 30 to 45 dB down, up to 20 s apart": (headsets((30, 45), 20), 60),
    "Headsets, hiss 20 to 30 dB down, up to 20 s apart": (headsets((20, 30), 20), 60),
    "Headsets, hiss 30 to 45 dB down, up to 2 s apart": (headsets((30, 45), 2), 60),
    "One talker, a lapel and a room microphone, up to 2 s apart": (lapel_and_room(1), 60),
    "Two talkers, one lapel and a room microphone, up to 2 s apart": (lapel_and_room(2), 60),
    "Lapels, one to three pauses in either recorder": (paused, 40),
    "A call in step, echo one way": (echoes(2, [(0, 1)]), 60),
    "A call in step, echo both ways": (echoes(2, [(0, 1), (1, 0)]), 60),
    "A call of three in step, one voice echoed by both others": (echoes(3, [(0, 1), (0, 2)]), 40),
    "A call in step, echo of a voice over music": (echoes(2, [(0, 1)], music=True), 40),
    "Unrelated tracks": (unrelated, 200),
}


def is_right(found: Alignment, trial: Trial, track: HeldFrames) -> bool:
    if trial.truth.in_step:
        return found.in_step
    times = np.flatnonzero(trial.tracks[0].records["speech"][0] > 0.5) * FRAME_STEP
    times = times[times < trial.truth.end(track.shape[1] * FRAME_STEP)]
    for start, end in trial.truth.gaps():
        times = times[(times < start) | (times >= end)]
    return bool(np.percentile(np.abs(found.track_time(times) - trial.truth.track_time(times)), 95) <= _TOLERANCE)


def row(name: str, corpus: Corpus, share: float) -> list:
    make, count = ROWS[name]
    right, left, drift_errors = 0, 0, []
    for trial in islice(make(corpus, np.random.default_rng(0)), count := max(round(count * share), 1)):
        places = align(trial.tracks)[1:]
        if all(is_right(place, trial, track) for place, track in zip(places, trial.tracks[1:], strict=True)):
            right += 1
            drift_errors += [abs(places[0].drift_ppm - trial.truth.drift_ppm)] * bool(trial.truth.drift_ppm)
        else:
            left += all(place.in_step for place in places)
    return [name, count, right, left, count - right - left, max(drift_errors, default="")]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("rows", nargs="*", type=int, help="only these rows, counted from 1")
    parser.add_argument("--share", type=float, default=1, help="of each row's trials")
    options = parser.parse_args()
    corpus = load_corpus(options.data, "dev")
    chosen = [name for number, name in enumerate(ROWS, 1) if number in (options.rows or [number])]
    print_table(
        ["Tracks", "Trials", "Right", "Left unaligned", "Misplaced", "Largest drift error, ppm"],
        (row(name, corpus, options.share) for name in chosen),
    )


if __name__ == "__main__":
    main()
