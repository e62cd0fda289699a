"""The sound of the page: all tracks in one, each as loud as the others.

The tracks are read only once, so a track's level is judged by all that it has held until a little further on.
"""

from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import IO

import numpy as np

from talkspurt.audio.encode import Form, Write, encoder
from talkspurt.audio.spectra import FRAME_STEP, RATE
from talkspurt.editing.loudness import Limiter
from talkspurt.results.result import Result
from talkspurt.support.arrays import Doubles, Floats
from talkspurt.views.overview import STEADY

_FORM = Form(RATE, 1, "f32")
_FILE = Path("sound.mp3")  # which every browser plays, and at a constant bit rate seeks in exactly
_OPTIONS = {"b": "24000", "compression_level": "9"}
_AHEAD = 10 * RATE  # samples that are measured before they are mixed, so that a talker's first word is right too
_HEIGHT = 0.8  # from trough to peak of one track's loud frames, which leaves room for its very loudest
_CEILING = 0.95
_LEVELS_DB = np.arange(-100, 101)  # the heights that are told apart; the lowest is digital silence
_FEWEST_FRAMES = 20  # that tell a level


@contextmanager
def mixing(result: Result, file: IO[bytes]) -> Iterator["Mix"]:
    """A listener for `envelopes`, whose mix is in `file` when the block has ended."""
    with encoder(file, _FILE, _FORM, **_OPTIONS) as write:
        yield (mix := Mix(result, write))
        mix.finish()


class Mix:
    """Takes the blocks of a result's tracks, and writes their levelled sum."""

    def __init__(self, result: Result, write: Write) -> None:
        self._write, self._levels, self._limiter = write, _Levels(result), Limiter(_FORM, _CEILING)
        self._waiting: deque[Floats] = deque()
        self._setting: tuple[Floats, float] | None = None

    def __call__(self, samples: Floats, heights: Floats) -> None:
        self._levels.add(samples, heights)
        self._waiting.append(samples)
        while sum(block.shape[1] for block in self._waiting) - self._waiting[0].shape[1] >= _AHEAD:
            self._write(self._limiter(self._mixed(self._waiting.popleft())))

    def finish(self) -> None:
        for block in self._waiting:
            self._write(self._limiter(self._mixed(block)))
        self._write(self._limiter(np.empty((1, 0), np.float32), last=True))

    def _mixed(self, block: Floats) -> Floats:
        """The sum without its DC offset. When the gains change, it fades from the old to the new."""
        gains = self._levels.gains()
        old_gains, old_offset = self._setting = self._setting or (gains, self._levels.offset(gains))
        mixed = np.dot(old_gains, block) - old_offset
        if not np.array_equal(gains, old_gains):
            self._setting = gains, (offset := self._levels.offset(gains))
            mixed += (np.dot(gains, block) - offset - mixed) * np.linspace(0, 1, len(mixed), dtype=np.float32)
        return mixed[np.newaxis]


class _Levels:
    """Counts the heights of each track's frames: while its own talkers speak or, if it has none, all the time."""

    def __init__(self, result: Result) -> None:
        self._speech = _own_speech(result)
        self._counts = np.zeros((len(self._speech), len(_LEVELS_DB)), int)
        self._sums = np.zeros(len(self._speech))
        self._frames = self._samples = 0

    def add(self, samples: Floats, heights: Floats) -> None:
        times = (self._frames + 0.5 + np.arange(heights.shape[1])) * FRAME_STEP
        decibels = (20 * np.log10(heights + 1e-30)).clip(_LEVELS_DB[0], _LEVELS_DB[-1])
        for counts, edges, levels in zip(self._counts, self._speech, decibels - _LEVELS_DB[0], strict=True):
            own = levels[np.searchsorted(edges, times) % 2 == 1] if edges.size else levels
            counts[1:] += np.bincount(own.astype(int), minlength=len(counts))[1:]
        self._sums += samples.sum(axis=1)
        self._frames += heights.shape[1]
        self._samples += samples.shape[1]

    def gains(self) -> Floats:
        """A track is not turned up until its talker has spoken or, if it has none, until it holds more than hiss."""
        below = self._counts.cumsum(axis=1)
        faint, loud = (10 ** (_LEVELS_DB[(below < share * below[:, -1:]).sum(axis=1)] / 20) for share in (0.1, 0.99))
        owned = np.array([edges.size > 0 for edges in self._speech])
        known = (below[:, -1] >= _FEWEST_FRAMES) & (owned | (loud > STEADY * faint))
        gains = _HEIGHT / loud / len(loud) ** 0.25  # tracks hear each other a little, so the sum grows with them
        return np.where(known, gains, gains[known].min(initial=1)).astype(np.float32)

    def offset(self, gains: Floats) -> float:
        """The DC offset of the sum, which would be turned up along with a quiet track."""
        return float(gains @ self._sums / self._samples)


def _own_speech(result: Result) -> list[Doubles]:
    """For each track, the times at which its talkers start and stop, in turn."""
    labels = result.labels
    homes = {speaker: track.name for speaker, track in result.sources.nearest(labels.spans()).items()}
    own = (
        [each for each in labels.segments if homes.get(each.speaker) == track.name] for track in result.sources.tracks
    )
    return [replace(labels, segments=segments).anyone().ravel() for segments in own]
