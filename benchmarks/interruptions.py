"""Interruptions, beside Silero behind the canceller of WebRTC: python -m benchmarks.interruptions DATA

The calls are simulated from `dev` voices, rooms and noises, with loudspeakers that training does not have.
"""

import argparse
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np
import soxr
from pywebrtc_audio import EchoCanceller
from scipy import signal
from scipy.ndimage import maximum_filter1d

import talkspurt
from benchmarks.adapters import silero_segments
from benchmarks.rivals import grid_frames, mask
from benchmarks.tables import print_table
from talkspurt.audio.spectra import RATE
from talkspurt.speech.mixtures import speech_spans
from training.corpus import Clip, Corpus, load_corpus
from training.sounds import gain, normalised, pick, recorded_noise
from training.speech import devices

SECONDS = 16  # of a call
_AROUND_USER = 25  # grid frames that are not scored as echo, since the user's own edges and reverberation lie there


def mild(sound: np.ndarray) -> np.ndarray:
    return np.arctan(3 * sound - 0.6 * sound**2)


def overdriven(sound: np.ndarray) -> np.ndarray:
    """A clipping amplifier and a lopsided sigmoid, which passes one half of the wave 18 dB louder than the other."""
    clipped = np.clip(sound, -0.8, 0.8)
    bent = 1.5 * clipped - 0.3 * clipped**2
    return np.tanh(bent * np.where(bent > 0, 2, 0.25))


class Condition(NamedTuple):
    echo_db: float = 10  # over the user
    loudspeaker: Callable[[np.ndarray], np.ndarray] = mild
    jumps: int = 0
    drift: float = 0
    snr_db: float = 30
    music: bool = False
    rate: int = RATE


CONDITIONS = {
    "Echo 10 dB under the user": Condition(-10),
    "As loud as the user": Condition(0),
    "10 dB louder": Condition(),
    "and overdriven": Condition(loudspeaker=overdriven),
    "and the delay jumps twice": Condition(jumps=2),
    "and the clocks differ by 200 ppm": Condition(drift=2e-4),
    "and noise 10 dB under the user": Condition(snr_db=10),
    "and music is played instead": Condition(music=True),
    "and a mu-law telephone line": Condition(rate=8000),
    "Headphones": Condition(-200),
}


class Call(NamedTuple):
    """The masks are on the grid: the user speaks, the echo arrives, and the echo is that of the first sentence."""

    microphone: np.ndarray
    playback: np.ndarray
    user: np.ndarray
    echo: np.ndarray
    first: np.ndarray


def _talk(voice: list[Clip], start: float, pauses: tuple[float, float], rng) -> tuple[np.ndarray, list[np.ndarray]]:
    """Sentences with digital silence between them, and the spans of each in seconds."""
    audio, sentences, at = np.zeros(SECONDS * RATE, np.float32), [], int(start * RATE)
    while at < len(audio):
        sound = pick(voice, rng).samples()
        spans = speech_spans(sound)
        if len(spans):
            first = max(spans[0, 0] - RATE // 20, 0)
            sound = sound[first : spans[-1, 1] + RATE // 20][: len(audio) - at]
            audio[at : at + len(sound)] = sound
            sentences.append((spans - first + at) / RATE)
        at += len(sound) + int(rng.uniform(*pauses) * RATE)
    return audio, sentences


def _in_room(sound: np.ndarray, corpus: Corpus, rng) -> np.ndarray:
    return normalised(signal.fftconvolve(sound, pick(corpus.responses, rng).samples(24, RATE))[: len(sound)])


def _late(values: np.ndarray, delays: np.ndarray) -> np.ndarray:
    """A call's samples or frames, with each of the `delays` in seconds for an equal part of it."""
    parts = np.array_split(np.arange(len(values)), len(delays))
    shifts = np.rint(delays * len(values) / SECONDS).astype(int)
    return np.concatenate([np.pad(values, (shift, 0))[part] for part, shift in zip(parts, shifts, strict=True)])


def simulated(corpus: Corpus, condition: Condition, seed: int) -> Call:
    """A seed gives the same talk in every condition. In every other call, the user may cut into the first sentence."""
    rng = np.random.default_rng(seed)
    voices = [voice for voice in corpus.voices if np.mean([len(clip.pcm) for clip in voice]) > 2.5 * RATE]
    agent, person = (voices[index] for index in rng.choice(len(voices), 2, replace=False))
    playback, sentences = _talk(agent, 0.5, (0.2, 1.5), rng)
    said, turns = _talk(person, rng.uniform(0, 3) + 5 * (seed % 2), (2.5, 6), rng)
    user = _in_room(said, corpus, rng) if seed % 4 < 2 else normalised(said)
    noise = recorded_noise(corpus.noises_by_kind[pick(["ambient", "machine", "domestic"], rng)], len(user), rng)
    music = recorded_noise(corpus.noises_by_kind["music"], len(user), rng)
    if condition.music:
        playback, sentences = music, [np.array([[0, 3]]), np.array([[3, SECONDS]])]
    playback = playback * (0.9 / np.abs(playback).max())
    sound = signal.sosfilt(signal.butter(2, 200, "highpass", fs=RATE, output="sos"), condition.loudspeaker(playback))
    sound = soxr.resample(np.pad(sound, (0, RATE)), RATE, RATE * (1 + condition.drift))[: len(user)]
    sound, delays = _in_room(sound, corpus, rng), rng.uniform(0.04, 0.5, 1 + condition.jumps)
    microphone = user + _late(sound, delays) * gain(condition.echo_db) + noise * gain(-condition.snr_db)
    microphone, frames = (microphone * (0.7 / np.abs(microphone).max())).astype(np.float32), grid_frames(user)
    if condition.rate != RATE:
        microphone, playback = (_by_telephone(each) for each in (microphone, playback))
    echo, first = (_late(mask(spans, frames), delays) for spans in (np.concatenate(sentences), sentences[0]))
    return Call(microphone, playback, mask(np.concatenate(turns), frames), echo, first)


def _by_telephone(audio: np.ndarray) -> np.ndarray:
    return devices.coded(soxr.resample(devices.band(audio, 300, 3400, 4), RATE, 8000), "ULAW")


def ours(call: Call, rate: int) -> np.ndarray:
    stream = talkspurt.Stream(rate)
    events = stream.push(call.microphone, playback=call.playback) + stream.flush()
    return mask(np.reshape([event.time for event in events], (-1, 2)), len(call.user))


def silero_behind_webrtc(call: Call, rate: int) -> np.ndarray:
    """With the segments that Silero's defaults give. The canceller finds the delay by itself, as ours does."""
    heard, played = (soxr.resample(each, rate, RATE) for each in (call.microphone, call.playback))
    return silero_segments(EchoCanceller(RATE).process(heard, played)) > 0


def errors(calls: list[Call], marks: list[np.ndarray]) -> list[float]:
    """In percent: the echo that is marked, that of first sentences, and the user's speech over it that is missed."""
    user, echo, first = (np.concatenate([getattr(call, name) for call in calls]) for name in ("user", "echo", "first"))
    marked, alone = np.concatenate(marks), ~maximum_filter1d(user, 2 * _AROUND_USER + 1)
    return [100 * share.mean() for share in (marked[echo & alone], marked[first & alone], ~marked[user & echo])]


def microseconds(call: Call, rate: int, *, playing: bool) -> float:
    """Of CPU time for 32 ms."""
    heard, played = (soxr.resample(each, RATE, rate) for each in (call.microphone, call.playback))
    stream, size, started = talkspurt.Stream(rate), round(0.032 * rate), time.process_time()
    for at in range(0, len(heard), size):
        stream.push(heard[at : at + size], playback=played[at : at + size] if playing else None)
    return (time.process_time() - started) * 1e6 * size / len(heard)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--calls", type=int, default=16, help="in each condition")
    options = parser.parse_args()
    corpus = load_corpus(options.data, "dev")

    def row(title: str, condition: Condition) -> list[object]:
        calls = [simulated(corpus, condition, seed) for seed in range(options.calls)]
        found = errors(calls, [ours(call, condition.rate) for call in calls])
        marked, _, missed = errors(calls, [silero_behind_webrtc(call, condition.rate) for call in calls])
        return [title, *found, marked, missed]

    header = ["%", "Echo marked", "In the first sentence", "User missed", "Rival: echo marked", "Rival: user missed"]
    print_table(header, (row(*each) for each in CONDITIONS.items()))
    call = simulated(corpus, Condition(music=True), 0)
    print_table(
        ["µs for 32 ms", "Without playback", "While it plays"],
        (
            [f"{rate} Hz", *(min(microseconds(call, rate, playing=on) for _ in range(3)) for on in (False, True))]
            for rate in (8000, 16000, 48000)
        ),
    )


if __name__ == "__main__":
    main()
