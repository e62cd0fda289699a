"""Signatures of simulated speech, with who spoke in each."""

import numpy as np
from numpy.random import Generator

from talkspurt.audio.spectra import FRAME_STEP
from talkspurt.speakers.step2_signatures.pieces import sections
from talkspurt.speakers.step2_signatures.sums import Signatures
from talkspurt.speakers.step3_grouping.features import grouping_inputs
from training.corpus import Corpus
from training.rooms.setup import random_setup
from training.rooms.views import View, views
from training.sounds import log_uniform

_VIEWS = 4
_TALKERS = 10  # columns in the labels
_SIZES = np.array([32, 64, 96, 128, 192, 256, 320])  # rows are padded to one of these, so that examples batch


def examples(corpus: Corpus, rng: Generator) -> list[dict[str, np.ndarray]]:
    """Examples from one scene: pieces, and pieces already pooled as the sections of a long recording are."""
    made = []
    for number, view in enumerate(views(random_setup(rng), corpus, _VIEWS, rng)):
        for (spans, signatures), _ in sections(view.frames, view.survey):
            totals = np.cumsum(np.pad(view.speech, ((0, 0), (1, 0))), axis=1)
            active = ((totals[:, spans[:, 1]] - totals[:, spans[:, 0]]) / np.diff(spans).T).T
            owners = _owners(active)
            made.append(_example(view, signatures, active, owners))
            if not number and (owners >= 0).sum() > 10:
                made.append(_example(view, *_pooled(signatures, active, owners, rng)))
    return made


def _owners(active: np.ndarray) -> np.ndarray:
    """Whose signature each piece should go into, or -1.

    That is whoever speaks alone in it. Someone who hardly ever speaks alone also gets their overlaps.
    """
    ranked = np.sort(np.pad(active, ((0, 0), (1, 0))), axis=1)
    owners = np.where((ranked[:, -1] > 0.45) & (ranked[:, -2] < 0.25 * ranked[:, -1]), active.argmax(axis=1), -1)
    alone = np.bincount(owners[owners >= 0], minlength=active.shape[1])
    for talker in np.flatnonzero(alone < 3):
        owners[(owners < 0) & (active[:, talker] > 0.6)] = talker
    return owners


def _pooled(
    signatures: Signatures, active: np.ndarray, owners: np.ndarray, rng: Generator
) -> tuple[Signatures, np.ndarray, np.ndarray]:
    """The groups that short sections would give, with some strays, on a timeline stretched to full sections."""
    section = log_uniform(5, 40, rng)
    numbers = (signatures.times / signatures.frames * FRAME_STEP / section).astype(int)
    stray = rng.random(len(owners)) < np.where(owners < 0, 0.12, 0.02)
    keys = np.where(stray, -1 - np.arange(len(owners)), numbers * _TALKERS + owners)
    used = stray | (owners >= 0)
    members = (np.unique(keys[used])[:, None] == keys) & used
    members = members[rng.permutation(len(members))[: _SIZES[-1]]]
    first = members.argmax(axis=1)
    groups = signatures.mixed(members)
    groups = groups._replace(times=groups.times * np.float32(log_uniform(40, 200, rng) / section))
    return groups, active[first], owners[first]


def _example(view: View, signatures: Signatures, active: np.ndarray, owners: np.ndarray) -> dict[str, np.ndarray]:
    fit = owners >= 0
    talkers = np.where(fit[:, None], owners[:, None] == np.arange(active.shape[1]), active)
    nearest = view.distances[owners] ** -8.0
    counts = np.bincount(owners + 1)[owners + 1]
    example = grouping_inputs(signatures, view.survey.pairs) | {
        "talkers": np.pad(talkers, ((0, 0), (0, _TALKERS - active.shape[1]))),
        "fit": fit,
        "importance": np.where(fit, counts**-0.5, 0.12),  # a quiet talker must not be lost in the crowd
        "nearest": nearest / nearest.sum(axis=1, keepdims=True),
    }
    extra = _SIZES[np.searchsorted(_SIZES, len(owners))] - len(owners)
    return {
        name: np.pad(
            values.astype(np.float16), [(0, extra * (axis < 1 + (name == "pairs"))) for axis in range(values.ndim)]
        )
        for name, values in example.items()
    }
