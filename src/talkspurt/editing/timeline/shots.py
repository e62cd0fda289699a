"""Which camera is on screen.

Each frame of each camera earns points for showing whoever holds the floor, and each cut costs some. The shots are
the sequence with the most points in which none is too short, found by dynamic programming.
"""

from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from talkspurt.editing.timeline.cutting import FrameGrid
from talkspurt.labels.spans import bridged
from talkspurt.support.arrays import Doubles, Flags, Integers

NO_CAMERA = -1
_BREATH = 0.3  # seconds; a shorter pause does not end an utterance
_BACKCHANNEL = 1.0  # seconds; a shorter utterance, such as "mm-hm", does not take the floor
_LEAD = 0.2  # seconds by which the picture is ahead of a talker who starts after a pause
_TOGETHER = 0.5  # seconds; a camera that starts or stops this much outside the others gets no shot for that alone
# Points for a frame. The camera of the talker earns _ALL, or its share of that in crosstalk.
_ALL = 100
_WIDE_NEEDED = 90  # the wide shot, while no other camera shows all who speak
_WIDE_SPARE = 40  # the wide shot otherwise: better than the wrong person
_READY = 1  # the camera of someone who is about to speak
_BLACK = -1_000_000  # a camera that is not recording
_CUT = 0.25  # seconds of the talker that a cut is worth


class Angle(NamedTuple):
    """The `talkers` that a camera is on, or None for a wide shot; and the frames that it `recorded`."""

    talkers: Collection[str] | None
    recorded: Flags


def choose_angles(speech: Mapping[str, Doubles], angles: Sequence[Angle], grid: FrameGrid, min_shot: float) -> Integers:
    """The index of the angle for each frame, or NO_CAMERA. `speech` has each talker's sorted spans."""
    recorded = np.array([angle.recorded for angle in angles])
    covered = recorded.any(axis=0)
    chosen = np.full(len(grid.times), NO_CAMERA)
    if covered.any():
        near = min(round(_TOGETHER * grid.rate), covered.sum() // 4)
        head, tail = _stragglers(recorded[:, covered], near), _stragglers(recorded[:, covered][:, ::-1], near)
        points = _points(speech, angles, grid)[:, covered][:, head : covered.sum() - tail]
        least = np.ceil(np.clip(min_shot * float(grid.rate) - 1e-6, 1, points.shape[1]))
        shots = best_shots(points, int(least), round(_CUT * _ALL * grid.rate))
        chosen[covered] = np.pad(shots, (head, tail), "edge")
    return chosen


def _stragglers(recorded: Flags, near: int) -> int:
    """The frames until all those cameras record that start within `near` frames of the first."""
    return int(recorded[:, : near + 1].argmax(axis=1).max())


def _points(speech: Mapping[str, Doubles], angles: Sequence[Angle], grid: FrameGrid) -> Integers:
    """(angles, frames)."""
    speaking = np.zeros(len(grid.times), np.int32)
    shown = np.zeros((len(angles), len(grid.times)), np.int32)
    ready = np.zeros(shown.shape, bool)
    for talker, spans in speech.items():
        utterances = bridged(spans, _BREATH)
        turns = utterances[utterances[:, 1] - utterances[:, 0] >= _BACKCHANNEL]
        speaks, soon = grid.touching(turns), grid.touching(turns - np.array([_LEAD, 0]))
        speaking += speaks
        for number, angle in enumerate(angles):
            if angle.talkers is not None and talker in angle.talkers:
                shown[number] += speaks & angle.recorded
                ready[number] |= soon
    points = np.where(speaking, _ALL * shown // np.maximum(speaking, 1), _READY * ready)
    wide = np.where(shown.max(axis=0) == speaking, _WIDE_SPARE, _WIDE_NEEDED) * (speaking > 0)
    points[[angle.talkers is None for angle in angles]] = wide
    return np.where([angle.recorded for angle in angles], points, _BLACK)


def best_shots(points: Integers, least: int, cut: int) -> Integers:
    """The row of (angles, frames) `points` to take in each frame. Of equally good cuts, the latest is made.

    Cuts are tried where the points change, and `least` frames to either side, which is the length of a shortest shot.
    """
    count, frames = points.shape
    changes = np.r_[0, np.flatnonzero(np.diff(points).any(axis=0)) + 1, frames]
    places = np.unique(np.r_[changes - least, changes, changes + least].clip(0, frames))
    earned = np.r_[np.zeros((1, count)), np.add.reduceat(points, places[:-1], axis=1, dtype=float).T.cumsum(axis=0)]

    # For each place, the most points up to a cut there, and the start and angle of the shot that ends in it.
    totals, shots = np.r_[0, np.full(len(places) - 1, -np.inf)], [(0, 0)] * len(places)
    # For each angle, the best place so far to cut to it, and what that leaves apart from the angle's own points.
    starts, before, tried = np.zeros(count, int), np.full(count, -np.inf), 0
    for end in range(1, len(places)):
        while places[tried] <= places[end] - least:
            left = totals[tried] - earned[tried]
            starts[left >= before] = tried
            before, tried = np.maximum(before, left), tried + 1
        angle = int((before + earned[end]).argmax())
        totals[end], shots[end] = before[angle] + earned[end, angle] - cut, (int(starts[angle]), angle)

    chosen, end = np.empty(frames, int), len(places) - 1
    while end:
        start, angle = shots[end]
        chosen[places[start] : places[end]], end = angle, start
    return chosen
