"""A plan in frames, and a file cut into the clips that keep it in sync."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import pairwise

import numpy as np

from talkspurt.editing.plan import Plan
from talkspurt.editing.timeline.model import Clip, Lane, Media
from talkspurt.editing.timeline.rates import whole_frames
from talkspurt.results.alignment import Alignment
from talkspurt.support.arrays import Doubles, Flags

_TINY = 1e-5  # seconds; alignments are rounded to a tenth of this
_GRACE = 0.1  # frames that a clip may drift beyond the nearest frame, so that a sentence need not be cut for it


@dataclass(frozen=True)
class FrameGrid:
    """The timeline's frames: the `times` at which they start on the plan's clock, and which follow a cut."""

    rate: Fraction
    times: Doubles
    after_cut: Flags

    @classmethod
    def of(cls, plan: Plan, duration: float, rate: Fraction, first: Alignment) -> "FrameGrid":
        """The kept spans move by up to half a frame, so that they start on frames of the `first` track."""
        fps, kept = float(rate), plan.kept.clip(0, duration)
        # Where the spans meet in the edit, in frames. Places are rounded, not lengths, so no error adds up.
        places = np.cumsum(np.r_[0, np.diff(kept).ravel()]) * fps
        edges = np.rint(places).astype(int)
        starts = kept[:, 0] + (edges - places)[:-1] / fps
        # Each span then starts on the nearest frame of the first track.
        own = first.track_time(starts) * fps
        starts += (np.rint(own) - own) / fps
        # For each frame of the timeline: its span, and its number in that.
        span = np.repeat(np.arange(len(kept)), np.diff(edges))
        within = np.arange(edges[-1]) - edges[span]
        return cls(rate, starts[span] + within / fps, within == 0)

    def touching(self, spans: Doubles) -> Flags:
        """The frames that overlap any of these sorted, disjoint spans."""
        begun = np.searchsorted(spans[:, 0], self.times + 1 / float(self.rate) - _TINY)
        return begun > np.searchsorted(spans[:, 1], self.times + _TINY)


@dataclass(frozen=True)
class Footage:
    """The sound or the picture of a file, which ends after so many `seconds`, and its place on the plan's clock.

    `missing` has the starts and ends, in seconds of the file, of what `salvage` could not read.
    """

    name: str
    media: Media
    seconds: float
    place: Alignment
    missing: Sequence[tuple[float, float]] = ()

    def recorded(self, grid: FrameGrid) -> Flags:
        """The frames that it fills."""
        last = float((whole_frames(self.seconds, grid.rate) - 1) / grid.rate)
        sources = self._sources(grid)
        paused = grid.touching(self.place.gaps())
        lost = grid.touching(self.place.clock_time(np.reshape(self.missing, (-1, 2))))
        return (sources >= -_TINY) & (sources <= last + _TINY) & ~paused & ~lost

    def clips(self, grid: FrameGrid, takes: np.ndarray, *, enabled: Flags | bool = True) -> list[Clip]:
        """Its clips. `takes` has a number for each frame: a clip ends where that changes, and 0 leaves a gap."""
        takes = np.where(self.recorded(grid), takes, 0)
        drops = np.searchsorted([time for time, _ in self.place.drops], grid.times, side="right")
        changes = (np.diff(takes, prepend=-1) != 0) | (np.diff(drops, prepend=-1) != 0) | grid.after_cut
        sources, on = self._sources(grid).clip(0), np.broadcast_to(enabled, takes.shape)
        return [
            Clip(self.name, self.media, start, end, float(sources[start]), self.place.speed, bool(on[start]))
            for start, end in pairwise([*np.flatnonzero(changes).tolist(), len(takes)])
            if takes[start]
        ]

    def _sources(self, grid: FrameGrid) -> Doubles:
        return self.place.track_time(grid.times) - self.media.lead


def unstretched(lane: Lane, rate: Fraction) -> Iterator[Clip]:
    """The clips for an editor that plays them at their own speed. Each is in sync at its middle.

    A clip that drifts is cut wherever another frame of its file becomes the nearest, unless that is near its end.
    """
    for clip in lane.clips:
        first, drift = clip.source * rate, clip.speed - 1
        slips = []  # the clip's frames at which the drift passes half a frame of the file
        if drift:
            low, high = sorted((first, first + drift * clip.frames))
            halves = np.arange(math.ceil(low + _GRACE - 0.5), math.floor(high - _GRACE - 0.5) + 1) + 0.5
            slips = sorted(np.rint((halves - first) / drift).astype(int).tolist())
        for start, end in pairwise([0, *slips, clip.frames]):
            source = (first + start + drift * (start + end) / 2) / rate
            yield clip._replace(start=clip.start + start, end=clip.start + end, source=source, speed=1.0)
