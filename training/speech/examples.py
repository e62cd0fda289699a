"""Mixtures as the networks take them: features, targets and costs."""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from talkspurt.audio.spectra import BANDS, HOP, bands_of
from talkspurt.labels.spans import true_runs
from talkspurt.speech.live.features import MEMORY, STEP
from talkspurt.speech.network.features import FLOOR, speech_features
from talkspurt.support.arrays import Floats
from training.corpus import Corpus
from training.sounds import pick
from training.speech.mixtures import Mixer, Mixture, drawn
from training.speech.sources import sources_of
from training.speech.targets import VOICE, Costs, targets_and_costs

_MIXTURES = 96  # in a job
_LENGTHS = (512, 512, 512, 768)  # frames
_SHORT_LENGTHS = (16, 24, 32, 48, 80, 160)  # frames; a short file is all edge
_BUNDLE = 320  # frames of short clips in one example


class Diet(NamedTuple):
    """What a stage of training hears, and how it is scored."""

    scenes: dict[str, float]  # shares, by method of the Mixer
    costs: Costs
    live: bool = False  # whether the live network needs its features


class _Scored(NamedTuple):
    bands: Floats  # (frames, BANDS)
    targets: Floats
    costs: Floats


def examples(diet: Diet, corpus: Corpus, rng: Generator) -> list[dict[str, np.ndarray]]:
    """Each example holds one mixture, or a bundle of short clips cut from several."""
    mixer = Mixer(sources_of(corpus), pick(_LENGTHS, rng) * HOP, rng)
    long, clear = [], []
    for _ in range(_MIXTURES):
        mixture: Mixture = getattr(mixer, drawn(diet.scenes, rng))()
        long.append(_Scored(bands_of(mixture.audio), *targets_and_costs(mixture, diet.costs)))
        clear += long[-1:] * (mixture.snr_db > 8)
    bundles = [[each] for each in long]
    for length in rng.choice(_SHORT_LENGTHS, 8):
        bundles.append([_clip(pick(clear, rng), length, rng) for _ in range(_BUNDLE // length)])
    made = [
        {
            "features": np.stack([speech_features(each.bands) for each in bundle]),
            "targets": np.stack([each.targets for each in bundle]),
            "costs": np.stack([each.costs for each in bundle]),
        }
        for bundle in bundles
    ]
    if diet.live:
        together = live_features(np.stack([each.bands for each in long]))[:, None]
        short = [live_features(np.stack([each.bands for each in bundle])) for bundle in bundles[len(long) :]]
        made = [example | {"live": live} for example, live in zip(made, [*together, *short], strict=True)]
    return [{name: values.astype(np.float16) for name, values in example.items()} for example in made]


def _clip(whole: _Scored, length: int, rng: Generator) -> _Scored:
    """Mostly trimmed tight: from where a word starts, or around the loudest moment of a noise."""
    spans, frames = true_runs(whole.targets[VOICE] > 0.5), len(whole.bands)
    start = rng.integers(frames)
    if rng.random() < 0.75 and len(spans):
        start = spans[np.abs(spans[:, 1] - spans[:, 0] - length * rng.uniform(0.8, 1.5)).argmin(), 0]
    elif rng.random() < 0.6:
        start = (whole.bands.sum(axis=1) * rng.random(frames) ** 4).argmax() - rng.integers(length // 2)
    kept = slice(start := int(np.clip(start, 0, frames - length)), start + length)
    return _Scored(whole.bands[kept], whole.targets[:, kept], np.minimum(whole.costs[:, kept], 1.5))


def live_features(bands: Floats) -> Floats:
    """What `LiveFeatures` gives step by step, for many mixtures at once: (mixtures, 2, frames, BANDS)."""
    steps = bands.reshape(len(bands), -1, STEP, BANDS)
    made = np.zeros((len(bands), 2, *steps.shape[1:]), np.float32)
    heard, power = np.zeros((2, len(bands), 1, 1), np.float32)
    means = np.zeros((len(bands), 1, BANDS), np.float32)
    for index, step in enumerate(steps.transpose(1, 0, 2, 3)):
        now = step.mean(axis=(1, 2), keepdims=True)
        sounding = now > 1e-25
        heard = np.minimum(heard + sounding, MEMORY)
        rate = sounding / np.maximum(heard, 1)
        power += (now - power) * rate
        logs = np.log(step + FLOOR * power + (heard == 0))
        means = np.where(sounding & (heard == 1), logs.mean(axis=1, keepdims=True), means)
        made[:, 0, index], made[:, 1, index] = logs - means, logs - np.log(power + (heard == 0))
        means += rate * made[:, 0, index].mean(axis=1, keepdims=True)
    return made.reshape(len(bands), 2, -1, BANDS)
