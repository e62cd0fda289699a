"""A whole recording: turns, voices, a room, noise, and what each recorder does to its track."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace

import numpy as np
import soxr
from numpy.random import Generator

from talkspurt.audio.spectra import RATE
from talkspurt.speech.mixtures import active_power
from talkspurt.support.arrays import Floats
from training import sounds
from training.corpus import Corpus
from training.rooms import acoustics, faults
from training.rooms.layout import Layout, draw_layout
from training.rooms.outbursts import Outburst, add_outbursts
from training.rooms.setup import DIRECT, Setup
from training.rooms.turns import draw_turns
from training.rooms.voices import long_voices, speak
from training.sounds import gain, log_uniform, pick

Responses = Callable[[list[Layout], int, Generator], Floats]


@dataclass(frozen=True)
class Scene:
    """(tracks, samples) audio, each talker's (spans, 2) in seconds, and (talkers, tracks) distances.

    Each talker's `outbursts` lie outside their spans.
    """

    tracks: Floats
    spans: list[np.ndarray]
    distances: np.ndarray
    outbursts: list[list[Outburst]] = field(default_factory=list)


def simulate(setup: Setup, corpus: Corpus, rng: Generator, responses: Responses = acoustics.responses) -> Scene:
    """One recording under the conditions of `setup`."""
    dry, spans = converse(setup, corpus, rng)
    outbursts = [
        add_outbursts(*talker, setup.outbursts, setup.outburst_kinds, corpus, rng) if setup.outbursts else []
        for talker in zip(dry, spans, strict=True)
    ]
    splice = int(rng.uniform(0.2, 0.8) * setup.seconds) if setup.splice else None
    if setup.layout in DIRECT:
        tracks, distances = _without_room(setup, dry, corpus, rng)
    else:
        layout = draw_layout(setup.layout, setup.talkers, setup.microphones, setup.t60, setup.directional, rng)
        tracks, distances = in_room(setup, layout, dry, splice, rng, responses), layout.distances()
        _add_room_noise(setup, layout, tracks, corpus, rng)
    for index, track in enumerate(tracks):
        own = spans[index] if setup.worn and index < len(spans) else None
        tracks[index] = faults.recorded(track, own, splice, setup, corpus, rng)
    if setup.narrow:
        tracks = soxr.resample(soxr.resample(tracks.T, RATE, 8000), 8000, RATE).T.copy()
    tracks, distances = faults.with_odd_tracks(tracks, distances, setup, rng)
    tracks *= gain(rng.uniform(-8, 8, (len(tracks), 1)))
    return Scene(tracks * np.float32(0.9 / (np.abs(tracks).max() + 1e-9)), spans, distances, outbursts)


def converse(setup: Setup, corpus: Corpus, rng: Generator) -> tuple[list[Floats], list[np.ndarray]]:
    """Each talker's dry speech and its spans."""
    turns = draw_turns(
        corpus.folder / "turns",
        corpus.split,
        setup.talkers,
        setup.seconds,
        setup.least_speech,
        rng,
        overlap=setup.overlap,
    )
    pool = long_voices(corpus, 15 if setup.voices == "own" else 8)
    cast = [[pool[index]] for index in rng.choice(len(pool), len(turns), replace=False)]
    if setup.voices != "own":  # so that the networks learn places, and not voices or their recordings
        cast = [pool if setup.voices == "any" else cast[0]] * len(turns)
    dry, spans = [], []
    for voices, own in zip(cast, turns, strict=True):
        speech, labels = speak(voices, own, int(setup.seconds * RATE), rng, lively=setup.unkind)
        if setup.unkind and not setup.outbursts:
            faults.add_vocal_noises(speech, labels, corpus, rng)
        dry.append(speech * gain(rng.normal(0, 4 if setup.unkind else 2)))
        spans.append(labels)
    return dry, spans


def in_room(
    setup: Setup, layout: Layout, dry: list[Floats], splice: int | None, rng: Generator, responses: Responses
) -> Floats:
    """What the microphones hear of the talkers, who change pose every few seconds and their seats at `splice`."""
    tracks = np.zeros((len(layout.microphones), len(dry[0])), np.float32)
    seconds = len(dry[0]) // RATE + 1
    count = int(rng.integers(3, 9)) if setup.movement else 1
    seats = [layout] if splice is None else [layout, layout.moved(rng.uniform(0.03, 0.3), rng, with_microphones=True)]
    for talker, speech in enumerate(dry):
        through = [
            responses([seat, *(seat.moved(setup.movement, rng) for _ in range(count - 1))], talker, rng)
            for seat in seats
        ]
        spells = np.cumsum(rng.random(seconds) < log_uniform(0.06, 0.8, rng))
        pose_at = rng.integers(count, size=seconds + 1)[spells]
        if splice is not None:
            pose_at[splice:] += count
        acoustics.render(speech, np.concatenate(through), pose_at, tracks)
    return tracks


def _without_room(setup: Setup, dry: list[Floats], corpus: Corpus, rng: Generator) -> tuple[Floats, np.ndarray]:
    """A remote call, with everyone in a room of their own, or bleed that is a plain delayed copy."""
    tracks = np.stack(dry)
    if setup.layout == "remote":
        for track in tracks:
            room = pick(corpus.responses, rng).samples(24, RATE // 2)
            room[56:] *= gain(rng.uniform(-40, -5))
            track[:] = sounds.filtered(track, 3, rng, room)
        if setup.echo:
            _add_echoes(tracks, setup.echo, corpus, rng)
    else:
        usual, longest = rng.uniform(3, 30), pick([1, 40, 160], rng)
        for source, speech in enumerate(dry):
            for other in set(range(len(dry))) - {source}:
                tracks[other] += np.roll(speech, rng.integers(longest)) * gain(-usual * rng.uniform(0.8, 1.3))
    return tracks, np.where(np.eye(len(dry)), 0.1, 2.0)


def _add_echoes(tracks: Floats, chance: float, corpus: Corpus, rng: Generator) -> None:
    """Some callers' loudspeakers play the others into their microphones."""
    everyone = tracks.sum(axis=0)
    for track, others in zip(tracks, everyone - tracks, strict=True):
        if rng.random() < chance:
            echo = sounds.filtered(others, 5, rng, pick(corpus.responses, rng).samples(24, RATE // 2))
            echo *= others.std() / (echo.std() + 1e-9) * gain(rng.uniform(-40, -12))
            delay = int(log_uniform(0.06, 2, rng) * RATE)
            track[delay:] += echo[:-delay]


def _add_room_noise(setup: Setup, layout: Layout, tracks: Floats, corpus: Corpus, rng: Generator) -> None:
    """Noise from all around and, in unkind scenes, from one place. Its level refers to the median track."""
    samples = tracks.shape[1]
    level = np.sqrt(np.median([active_power(track) for track in tracks])) * gain(-setup.snr_db)
    draw = rng.random() if setup.unkind else 0
    if draw < 0.6:
        noise = sounds.coloured_noise(samples, rng)
    elif draw < 0.75:
        noise = sounds.white_noise(samples, rng)
    elif draw < 0.85:
        noise = np.resize(sounds.babble(corpus, min(samples, 20 * RATE), 14, rng), samples)
    else:
        noise = sounds.recorded_noise(corpus.noises_by_kind[pick(["ambient", "nature", "machine"], rng)], samples, rng)
    for track in tracks:
        track += np.roll(noise, rng.integers(samples)) * np.float32(level)
    if setup.unkind and rng.random() < 0.3:
        elsewhere = draw_layout("walls", 1, 1, layout.t60, 0, rng)
        place = elsewhere.mouths / elsewhere.size * layout.size
        source = replace(layout, mouths=place, facing=elsewhere.facing)
        noise = sounds.recorded_noise(corpus.noises, samples, rng) * gain(rng.uniform(-30, -5))
        if rng.random() < 0.6:
            noise *= sounds.wander(samples, 0.3, rng).clip(0, 1)
        acoustics.render(noise, acoustics.responses([source], 0, rng), np.zeros(samples // RATE + 1, int), tracks)
