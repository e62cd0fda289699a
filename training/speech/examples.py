"""Mixtures as the networks take them: features, targets and costs."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import torch
from numpy.random import Generator

from talkspurt.audio.spectra import HOP, bands_of
from talkspurt.labels.spans import true_runs
from talkspurt.speech.network.features import speech_features
from talkspurt.support.arrays import Floats
from training.corpus import Corpus
from training.sounds import pick
from training.speech.live import log_bands
from training.speech.mixtures import Mixer, Mixture, drawn
from training.speech.sources import slow_whispers, sources_of
from training.speech.targets import VOICE, Costs, levels_and_costs, targets_and_costs

_MIXTURES = 96  # in a job
_LENGTHS = (512, 512, 512, 768)  # frames
_SHORT_LENGTHS = (16, 24, 32, 48, 80, 160)  # frames; a short file is all edge
_BUNDLE = 320  # frames of short clips in one example


class Diet(NamedTuple):
    """What a stage of training hears, and how it is scored."""

    scenes: dict[str, float]  # shares, by method of the Mixer
    costs: Costs
    slow_whispers: bool = False  # whether half of the whispers are slow ones, which are most like breaths
    live: bool = False  # whether the live network needs its input


class _Scored(NamedTuple):
    bands: Floats  # (frames, BANDS)
    targets: Floats
    costs: Floats


def examples(diet: Diet, corpus: Corpus, rng: Generator) -> list[dict[str, np.ndarray]]:
    """Each example holds one mixture, or a bundle of short clips cut from several."""
    sources = sources_of(corpus)
    if diet.slow_whispers:
        whispers = sources.vocoded["whisper"] + slow_whispers(corpus.folder, corpus.split)
        sources = replace(sources, vocoded=sources.vocoded | {"whisper": whispers})
    mixer = Mixer(sources, pick(_LENGTHS, rng) * HOP, rng)
    long, clear = [], []
    for _ in range(_MIXTURES):
        mixture: Mixture = getattr(mixer, drawn(diet.scenes, rng))()
        long.append(_scored(mixture, diet.costs))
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
        for example, bundle in zip(made, bundles, strict=True):
            example["live"] = log_bands(torch.from_numpy(np.stack([each.bands for each in bundle]))).numpy()[:, None]
    return [{name: values.astype(np.float16) for name, values in example.items()} for example in made]


def _scored(mixture: Mixture, costs: Costs) -> _Scored:
    """The bands get a mean power of 1, so that the live network can go on from one mixture to another."""
    bands = bands_of(mixture.audio)
    bands /= bands.mean() + np.float32(1e-20)
    rows = zip(targets_and_costs(mixture, costs), levels_and_costs(mixture, bands.mean(axis=1)), strict=True)
    return _Scored(bands, *(np.vstack(each) for each in rows))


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
