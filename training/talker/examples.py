"""Evidence on the talkers that the package itself finds in simulated scenes, with who really spoke."""

from dataclasses import replace

import numpy as np
from numpy.random import Generator
from scipy.optimize import linear_sum_assignment

from talkspurt.speakers.step3_grouping.talkers import Talkers, find_talkers
from talkspurt.speakers.step5_decision.evidence import evidence
from training.corpus import Corpus
from training.rooms.setup import ordinary_setup, random_setup
from training.rooms.views import View, views

FRAMES = 384
ROWS = 12  # talkers in one example, from several stretches of a scene
STEPS = 31  # per unit, in the 8-bit evidence


def examples(corpus: Corpus, rng: Generator, ordinary: float = 0) -> list[dict[str, np.ndarray]]:
    """Examples of one shape from one scene, so that a batch mixes scenes with any number of talkers.

    `ordinary` is the chance of a scene in which nothing goes wrong.
    """
    count = 1 if rng.random() < 0.8 else 2
    setup = ordinary_setup(rng) if ordinary and rng.random() < ordinary else random_setup(rng)
    *_, view = [None, *views(setup, corpus, count, rng)]
    talkers = view and find_talkers(view.frames, view.survey, None)
    if not talkers or len(talkers) > ROWS or view.frames.shape[1] < FRAMES:
        return []
    speech, trusted = _targets(view, talkers)
    if rng.random() < 0.25:  # the grouping is less sure of real rooms than of those that it was trained on
        talkers = replace(talkers, likely=_doubted(talkers.likely, rng))
    planes = np.concatenate(
        [np.rint(block * STEPS).astype(np.int8) for block in evidence(view.frames, view.survey, talkers)], axis=1
    )

    length = speech.shape[1]
    starts = rng.permutation(np.arange(rng.integers(length % FRAMES + 1), length - FRAMES + 1, FRAMES))
    made, stretches = [], -(-ROWS // len(talkers))
    for first in range(0, max(len(starts) - stretches // 2, 1), stretches):
        stretch, talker = np.divmod(np.arange(ROWS), len(talkers))
        frames = np.take(starts, first + stretch, mode="wrap")[:, None] + np.arange(FRAMES)
        whole = np.bincount(stretch)[stretch] == len(talkers)  # the last stretch may lack some talkers
        made.append(
            {
                "evidence": planes[talker[:, None], frames],
                "others": ((stretch[:, None] == stretch) & ~np.eye(ROWS, dtype=bool)).astype(np.int8),
                "speech": speech[talker[:, None], frames].astype(np.float16),
                "weights": (trusted[talker] * np.where(whole, 1, 0.5)).astype(np.float16),
            }
        )
    return made[:3]


def _targets(view: View, talkers: Talkers) -> tuple[np.ndarray, np.ndarray]:
    """Each found talker's true speech, and how far to trust it as a target.

    A group that is nobody gets silence. One that is half of someone, or two people, teaches little.
    """
    likely = talkers.likely_at(0, view.frames.shape[1])
    alone = view.speech * (view.speech.sum(axis=0) <= 1)
    agreement = likely @ (alone + 0.2 * view.speech).T
    found, true = linear_sum_assignment(agreement, maximize=True)
    speech, trusted = np.zeros_like(likely), np.ones(len(likely))
    real = (likely[found] * view.speech[true]).sum(axis=1) > 0.3 * likely[found].sum(axis=1)
    found, true = found[real], true[real]
    speech[found] = view.speech[true]
    purity = agreement[found, true] / (agreement[found].sum(axis=1) + 1e-6)
    coverage = agreement[found, true] / (agreement[:, true].sum(axis=0) + 1e-6)
    trusted[found] = np.where((purity < 0.55) & (coverage > 0.5) & (likely[found].sum(axis=1) > 300), 0.3, 1)
    return speech, trusted


def _doubted(likely: np.ndarray, rng: Generator) -> np.ndarray:
    odds = np.log((likely + 1e-3) / (1.001 - likely)) * rng.uniform(0.3, 1)
    return (1 / (1 + np.exp(rng.normal(0, rng.uniform(0.3, 1.5), odds.shape) - odds))).astype(np.float32)
