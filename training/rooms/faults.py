"""All that goes wrong on a track between the microphone and the file."""

import numpy as np
from numpy.random import Generator
from scipy import fft

from talkspurt.audio.spectra import RATE
from talkspurt.speech.mixtures import active_power, span_mask
from talkspurt.support.arrays import Floats
from training import processing, sounds
from training.corpus import Clip, Corpus
from training.rooms.outbursts import human_noises
from training.rooms.setup import Setup
from training.sounds import gain, log_uniform, pick


def add_vocal_noises(speech: Floats, spans: np.ndarray, corpus: Corpus, rng: Generator) -> None:
    """Coughs and laughs from a talker's own place, while they are not speaking."""
    for _ in range(rng.poisson(len(speech) / RATE / 100)):
        sound = sounds.recorded_noise(corpus.noises_by_kind["human"], int(rng.uniform(0.4, 2) * RATE), rng)
        at = rng.integers(len(speech) - len(sound))
        if not ((spans[:, 0] * RATE < at + len(sound)) & (spans[:, 1] * RATE > at)).any():
            speech[at : at + len(sound)] += sound * np.hanning(len(sound)) ** 0.3 * gain(rng.uniform(-18, 0))


def recorded(
    track: Floats, own: np.ndarray | None, splice: int | None, setup: Setup, corpus: Corpus, rng: Generator
) -> Floats:
    """One track after its recorder. `own` holds the spans of the person who wears the microphone."""
    level = np.float32(np.sqrt(active_power(track)))
    if setup.unkind:
        if own is not None and rng.random() < 0.35:
            track = track + _breathing(own, len(track), rng) * (level * gain(rng.uniform(-30, -5)))
        if rng.random() < 0.3:
            # Beside outbursts, a laugh that reaches one microphone alone would be one of them.
            kinds = ["impact", "domestic"] if setup.outbursts else ["impact", "domestic", "human"]
            _add_bumps(track, level, corpus.noises_by_kind[pick(kinds, rng)], rng)
        if setup.outbursts and own is not None:  # breath is what an outburst is most easily taken for
            if rng.random() < 0.3 and (breaths := human_noises(corpus, "breath")):
                _add_bumps(track, level * gain(-14), breaths, rng)
            if rng.random() < 0.4:
                track = track + _wind(own, len(track), rng) * (level * gain(rng.uniform(-24, 3)))
        if rng.random() < 0.3:
            track = _coloured(track, rng)
    if rng.random() < setup.hiss:
        noise = sounds.white_noise(len(track), rng) if rng.random() < 0.5 else sounds.coloured_noise(len(track), rng)
        track = track + noise * (level * gain(rng.uniform(-38, -10)))
    elif setup.layout != "remote" or rng.random() < 0.7:
        track = track + sounds.white_noise(len(track), rng) * (level * gain(rng.uniform(-70, -45)))

    stages = [
        (setup.suppressor, processing.suppressor),
        (setup.gate, processing.gate),
        (setup.automatic_gain, processing.automatic_gain),
    ]
    for chance, process in stages[:: pick([1, 1, -1], rng)]:
        if rng.random() < chance:
            track = process(track, rng)
    if splice is not None:
        after = np.roll(track, round(rng.normal(0, pick([0.001, 0.004], rng)) * RATE))[splice * RATE :]
        track = np.concatenate([track[: splice * RATE], after * gain(rng.normal(0, 4))])
    if setup.unkind and rng.random() < 0.02:  # started late, or stopped early
        cut = int(rng.uniform(0, 0.5) * len(track))
        track[slice(cut) if rng.random() < 0.5 else slice(len(track) - cut, None)] = 0
    if rng.random() < setup.codec:
        track = processing.lossy_codec(track, rng)
    return track


def with_odd_tracks(tracks: Floats, distances: np.ndarray, setup: Setup, rng: Generator) -> tuple[Floats, np.ndarray]:
    """In unkind scenes: unequal latencies, and perhaps a dead track, a copy of one, or a mix of all."""
    if not setup.unkind:
        return tracks, distances
    if rng.random() < 0.35:
        longest = pick([0.003, 0.008, 0.008, 0.02], rng) * RATE
        tracks = np.stack([np.roll(track, round(rng.uniform(-longest, longest))) for track in tracks])
    draw, which = rng.random(), rng.integers(len(tracks))
    far = np.full(len(distances), 30.0)
    if draw < 0.04:
        extra, distance = sounds.coloured_noise(tracks.shape[1], rng) * tracks.std(), far
    elif draw < 0.08:
        extra, distance = (
            pick([processing.automatic_gain, processing.suppressor], rng)(tracks[which], rng),
            distances[:, which],
        )
    elif draw < 0.12:
        extra, distance = tracks.mean(axis=0), far
    else:
        return tracks, distances
    return np.vstack([tracks, extra]), np.column_stack([distances, distance])


def _breathing(own: np.ndarray, samples: int, rng: Generator) -> Floats:
    envelope = _puffs(own, samples, rng)
    return np.resize(sounds.coloured_noise(8 * RATE, rng), samples) * envelope


def _wind(own: np.ndarray, samples: int, rng: Generator) -> Floats:
    """Breath that blows on the microphone: a fluttering rumble."""
    spectrum = fft.rfft(sounds.white_noise(8 * RATE, rng))
    shape = sounds.band_pass(len(spectrum), log_uniform(20, 150, rng), log_uniform(100, 900, rng), pick([1, 2, 3], rng))
    noise = fft.irfft(spectrum * shape * sounds.equaliser(len(spectrum), 3, rng))
    noise *= gain(rng.uniform(0, 5) * sounds.wander(len(noise), log_uniform(8, 60, rng), rng))
    return _puffs(own, samples, rng) ** rng.uniform(0.5, 1) * np.resize(sounds.normalised(noise), samples)


def _puffs(own: np.ndarray, samples: int, rng: Generator) -> Floats:
    """The strength of a wearer's breath: before their turns, and steadily while they listen."""
    envelope = np.zeros(samples, np.float32)
    period = rng.uniform(1.5, 6)
    starts = np.r_[
        own[:, 0] - rng.uniform(0.4, 0.7, len(own)), np.cumsum(rng.uniform(0.6, 1.4, samples // RATE) * period)
    ]
    for start in (starts[(starts > 0) & (starts * RATE < samples)] * RATE).astype(int):
        puff = np.hanning(int(rng.uniform(0.25, 0.9) * RATE)) * gain(rng.normal(0, 4))
        envelope[start : start + len(puff)] += puff[: samples - start]
    envelope[span_mask((own * RATE).astype(int), samples)] = 0
    return envelope


def _add_bumps(track: Floats, level: float, clips: list[Clip], rng: Generator) -> None:
    """Knocks, rustling and typing that reach this microphone alone."""
    for _ in range(rng.poisson(len(track) / RATE / 12)):
        sound = sounds.filtered(sounds.recorded_noise(clips, int(log_uniform(0.1, 2.5, rng) * RATE), rng), 8, rng)
        at = rng.integers(len(track) - len(sound))
        fading = np.linspace(1, 0, len(sound), dtype=np.float32)
        track[at : at + len(sound)] += sounds.normalised(sound) * fading * (level * gain(rng.uniform(-22, 8)))


def _coloured(track: Floats, rng: Generator) -> Floats:
    """Another make of microphone, perhaps wired the other way round or behind a telephone's band."""
    size = fft.next_fast_len(len(track), real=True)
    spectrum = fft.rfft(track, size)
    high = 3700 if rng.random() < 0.25 else 9000
    spectrum *= sounds.equaliser(len(spectrum), 4, rng) * pick([1, 1, -1], rng)
    return fft.irfft(spectrum * sounds.band_pass(len(spectrum), log_uniform(30, 300, rng), high, 12), size)[
        : len(track)
    ]
