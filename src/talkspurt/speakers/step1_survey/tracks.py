"""The tracks one by one: which are of use, how loud each is, its noise floor, and its neighbours.

Levels are natural logs of power, in COARSE bands, less the track's usual level. So gain drops out here.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple, TypeVar

import numpy as np

from talkspurt.audio.spectra import BANDS
from talkspurt.maths.sliding import local_sum
from talkspurt.recording.frames import BYTES, FRAME, LEVEL_STEPS, PHASORS, Frames, picked
from talkspurt.support import progress
from talkspurt.support.arrays import Floats, Integers
from talkspurt.support.cores import mapped

T = TypeVar("T")
BLOCK = 512  # frames (8 s) that share one noise floor and one set of signatures
COARSE = BANDS // 2
DEPTH = 12.0  # 52 dB below a band's usual level, everything counts as silence

_BAND_RANGE = 9.0  # a band that is 39 dB below the track's mean is one that the track lacks
_FLOOR_RISE = 0.7  # a floor is at most 3 dB above those of the blocks next to it
_LEAST_SPEECH = 5  # frames; a track with fewer is dead
_NEIGHBOURS = 3
_SAMPLED_BLOCKS = 48
_SAME_LEVELS = 0.45  # 2 dB; the most that a copy's spectrum strays from the original's, in any half second
_SAME_PHASES = 0.85  # coherence


@dataclass(frozen=True)
class Survey:
    """`tracks` are the live and distinct ones; the other arrays cover only those."""

    tracks: Integers
    usual: Floats  # (tracks, COARSE) level of speech
    floors: Floats  # (blocks, tracks, COARSE)
    pairs: Integers  # (2, pairs) of tracks that hear much the same
    copies: Integers  # live tracks left out because they repeat another
    likeness: Floats  # (tracks, tracks) correlation of their spectra's changes
    rooms: Integers  # (tracks,) the same for tracks that hear each other; all 0 until `survey_rooms` has looked


def each_block(work: Callable[[int, np.ndarray], T], frames: Frames, stage: str) -> Iterator[T]:
    """`work(number, records)` for each block in turn. Blocks may be worked on side by side."""
    length = frames.shape[1]
    numbers = range(-(-length // BLOCK))
    for number, result in enumerate(mapped(lambda number: work(number, _read_block(frames, number)), numbers)):
        progress.report(stage, number * BLOCK, length)
        yield result


def _read_block(frames: Frames, number: int) -> np.ndarray:
    return frames.read(number * BLOCK, min((number + 1) * BLOCK, frames.shape[1]))


def coarse_levels(records: np.ndarray) -> Floats:
    """(tracks, frames, COARSE) log powers."""
    levels = records["levels"]
    return np.add(levels[..., ::2], levels[..., 1::2], dtype=np.float32) * np.float32(0.5 / LEVEL_STEPS)


def survey(frames: Frames, without: Sequence[int] = ()) -> Survey:
    """Look through the whole recording once. The tracks `without` a talker count as dead."""
    count = frames.shape[0]
    amplitudes, weights, spoken = np.zeros((count, COARSE)), np.zeros(count), np.zeros(count)
    floors = []
    for block in each_block(_measure, frames, "Surveying tracks"):
        amplitudes += block.amplitudes
        weights += block.weights
        spoken += block.spoken
        floors.append(block.floor)

    spoken[list(without)] = 0
    live = np.flatnonzero(spoken >= _LEAST_SPEECH)
    powers = (amplitudes[live] / weights[live, None]) ** 2
    usual = np.log(powers + powers.mean(axis=1, keepdims=True) * np.exp(-_BAND_RANGE)).astype(np.float32)
    own = np.maximum(np.array(floors)[:, live] - usual, -DEPTH)
    beside = np.pad(own, ((1, 1), (0, 0), (0, 0)), mode="edge")
    floor = np.minimum(own, np.minimum(beside[2:], beside[:-2]) + _FLOOR_RISE)

    numbers = np.unique(np.linspace(0, len(floors) - 1, _SAMPLED_BLOCKS).astype(int))
    likeness, same = _compare([picked(_read_block(frames, number)[:, ::4], live) for number in numbers], usual)
    original = same.argmax(axis=1) if len(live) else live
    kept = np.flatnonzero(original == np.arange(len(live)))
    copies = np.delete(live, kept)
    likeness = likeness[np.ix_(kept, kept)]
    return Survey(live[kept], usual[kept], floor[:, kept], _neighbours(likeness), copies, likeness, np.zeros_like(kept))


class _Measures(NamedTuple):
    """Of each track in one block."""

    amplitudes: Floats  # (tracks, COARSE), summed with the weights below
    weights: Floats  # the frames' squared probabilities of speech, summed
    spoken: Integers  # frames of speech
    floor: Floats  # (tracks, COARSE) level


def _measure(_: int, records: np.ndarray) -> _Measures:
    levels, speech = coarse_levels(records), records["speech"].astype(np.float32)
    weights = speech * speech
    smoothed = levels[:, : levels.shape[1] // 4 * 4].reshape(len(levels), -1, 4, COARSE).sum(axis=2) / 4
    smoothed = np.sort(smoothed if smoothed.size else levels, axis=1)
    floor = smoothed[:, smoothed.shape[1] // 10].copy()  # a view would keep the whole block alive
    return _Measures(
        (weights[:, None] @ np.exp(levels / 2))[:, 0], weights.sum(axis=1), (speech > 0.5).sum(axis=1), floor
    )


def _compare(samples: list[np.ndarray], usual: Floats) -> tuple[np.ndarray, np.ndarray]:
    """For every two tracks, how alike their spectra change, and whether one is a copy of the other."""
    records = np.concatenate([each.view(BYTES) for each in samples], axis=1).view(FRAME)
    count = len(records)
    records = picked(records, (slice(None), (records["speech"] > 0.5).any(axis=0)))
    same = np.eye(count, dtype=bool)
    if count < 2 or not records.size:
        return np.zeros((count, count)), same
    levels = np.maximum(coarse_levels(records) - usual[:, None], -DEPTH)
    detail = levels - levels.mean(axis=1, keepdims=True)
    detail = (detail - detail.mean(axis=2, keepdims=True)).reshape(count, -1)
    detail /= np.linalg.norm(detail, axis=1, keepdims=True) + 1e-9
    likeness = detail @ detail.T

    loud = np.maximum(levels[..., 2:22], -DEPTH / 2)  # where codecs and resampling leave a copy alone
    for first, second in zip(*np.nonzero(np.triu(likeness > 0.7, 1)), strict=True):
        apart = np.abs(loud[first] - loud[second]).mean(axis=1)
        turns = PHASORS[records["phases"][first] - records["phases"][second]]
        strong = loud[first].max(axis=1) > -1
        same[second, first] = (
            local_sum(apart, 4).max() / 9 < _SAME_LEVELS
            and strong.any()
            and np.abs(turns[strong].mean(axis=0)).mean() > _SAME_PHASES
        )
    return likeness, same


def _neighbours(likeness: np.ndarray) -> Integers:
    """Each track with the few most like it, which keeps the work linear in the number of tracks."""
    count = len(likeness)
    nearest = np.argsort(np.where(np.eye(count), np.inf, -likeness), axis=1)[:, : min(_NEIGHBOURS, count - 1)]
    paired = np.zeros((count, count), bool)
    np.put_along_axis(paired, nearest, True, axis=1)
    return np.array(np.nonzero(np.triu(paired | paired.T)))
