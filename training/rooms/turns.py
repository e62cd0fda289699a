"""Who speaks when: stretches of real meetings, reshaped for any number of talkers."""

from functools import cache
from pathlib import Path

import numpy as np
from numpy.random import Generator

import talkspurt
from talkspurt.labels.spans import bridged
from training.sounds import pick

_DEV_MEETINGS = ("ami-ES2011", "primock-day1-05")  # never trained on
_TRIES = 300


@cache
def _meetings(folder: Path, split: str) -> list[np.ndarray]:
    """Each meeting as rows of start, end and speaker number."""
    paths = [p for p in sorted(folder.glob("*.rttm")) if p.name.startswith(_DEV_MEETINGS) == (split == "dev")]
    return [
        np.array([(start, end, labels.speakers.index(who)) for start, end, who in labels.segments])
        for labels in map(talkspurt.read, paths)
    ]


def draw_turns(
    folder: Path, split: str, talkers: int, seconds: float, least: float, rng: Generator, *, overlap: bool
) -> list[np.ndarray]:
    """Each talker's (turns, 2) starts and ends. Everyone has at least `least` seconds, if a draw allows it."""
    best, most = [], -1.0
    for attempt in range(_TRIES):
        rows = _stretch(_meetings(folder, split), seconds, rng)
        if talkers > 4 and rng.random() < 0.25:  # a second conversation at the same table
            other = _stretch(_meetings(folder, split), seconds, rng)
            rows = np.concatenate([rows, other[rng.random(len(other)) < 0.6] + [0, 0, 4]])
            rows = rows[np.argsort(rows[:, 0])]
        rows = rows if overlap else _in_turn(rows)
        if not len(rows):
            continue
        owners = _reassigned(rows, talkers, rng, shuffle=attempt > _TRIES // 2)
        turns = [bridged(rows[owners == talker, :2], 0.2) for talker in range(talkers)]
        fewest = min(float(np.diff(own).sum()) for own in turns)
        if fewest > most:
            best, most = turns, fewest
        if fewest >= least:
            break
    return best


def _stretch(meetings: list[np.ndarray], seconds: float, rng: Generator) -> np.ndarray:
    """`seconds` of one meeting, or of several in a row if they are too short."""
    parts, at = [], 0.0
    while at < seconds:
        meeting = pick(meetings, rng)
        length = meeting[:, 1].max()
        start = rng.uniform(0, max(length - (seconds - at), 0))
        times = np.clip(meeting[:, :2] - start + at, at, seconds)
        parts.append(np.column_stack([times, meeting[:, 2]])[times[:, 1] - times[:, 0] > 0.12])
        at += length - start
    return np.concatenate(parts)


def _in_turn(rows: np.ndarray) -> np.ndarray:
    """Everyone waits until the others have finished, or keeps quiet."""
    waited = rows.copy()
    waited[1:, 0] = np.maximum(rows[1:, 0], np.maximum.accumulate(rows[:-1, 1]) + 0.05)
    return waited[waited[:, 1] - waited[:, 0] > 0.2]


def _reassigned(rows: np.ndarray, talkers: int, rng: Generator, *, shuffle: bool) -> np.ndarray:
    """An owner for each turn: surplus people are left out, and busy ones share their turns with newcomers."""
    people, owners = np.unique(rows[:, 2], return_inverse=True)
    lengths = rows[:, 1] - rows[:, 0]
    owners = np.argsort(np.argsort(-np.bincount(owners, lengths)))[owners]
    if shuffle:
        return rng.integers(talkers, size=len(rows))
    for newcomer in range(len(people), talkers):
        own = np.flatnonzero(owners == np.bincount(owners, lengths).argmax())
        spells = np.cumsum(rng.random(len(own)) < 0.5)
        owners[own[(rng.random(len(own) + 1) < 0.45)[spells]]] = newcomer
    return owners
