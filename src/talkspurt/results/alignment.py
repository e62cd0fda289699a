"""Where a track lies on a clock, and the same place on another clock."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from talkspurt.support.arrays import Doubles

_SAME_PLACE = 16.0  # seconds; two tracks can put one pause this far apart if nobody speaks around it
_SAME_LENGTH = 0.05  # seconds by which they can disagree on its length, as sound takes time to travel


@dataclass(frozen=True)
class Alignment:
    """Where a track lies on the first track's clock.

    It starts at `offset` seconds, and its clock runs `drift_ppm` parts per million fast. Each of `drops` is
    a time and the seconds of samples that the track lost there (negative if the first track lost them).
    `confidence` is the share of the speech that the two tracks were found to hear alike: 0 for a track that
    was left as it is for want of shared sound, and 1 for one on the first track's own clock.
    """

    offset: float = 0.0
    drift_ppm: float = 0.0
    confidence: float = 1.0
    drops: tuple[tuple[float, float], ...] = ()

    @property
    def speed(self) -> float:
        """Seconds of the track in one second of the clock."""
        return 1 + self.drift_ppm * 1e-6

    @property
    def in_step(self) -> bool:
        """Whether the track's times are the clock's."""
        return not (self.offset or self.drift_ppm or self.drops)

    def track_time(self, times: Doubles) -> Doubles:
        """Times on the first track's clock as seconds into this track."""
        before = np.searchsorted([time for time, _ in self.drops], times, side="right")
        return np.asarray((times - self.offset) * self.speed - self._lost()[before])

    def clock_time(self, times: Doubles) -> Doubles:
        """Seconds into this track as times on the first track's clock."""
        before = np.searchsorted(self._drops_in_track(), times, side="right")
        return np.asarray(self.offset + (times + self._lost()[before]) / self.speed)

    def held_time(self, times: Doubles) -> Doubles:
        """As `track_time`, but standing still while the track is paused, so that times keep their order."""
        before = np.searchsorted([time for time, _ in self.drops], times, side="right")
        return np.maximum(self.track_time(times), np.r_[-np.inf, self._drops_in_track()][before])

    def end(self, duration: float) -> float:
        """When a track of `duration` seconds ends, on the first track's clock."""
        return self.offset + (duration + float(self._lost()[-1])) / self.speed

    def gaps(self) -> Doubles:
        """The (spans, 2) of the clock, from time zero, in which the track had not started or was paused."""
        spans = [(0, self.offset), *((time, time + lost / self.speed) for time, lost in self.drops)]
        return np.array([(start, end) for start, end in spans if end > start], float).reshape(-1, 2)

    def rebased(self, clock: "Alignment", duration: float) -> "Alignment":
        """The same track, of `duration` seconds, on the time of `clock`: a track of the same clock without drift."""
        if clock.in_step:
            return self
        own, drops = list(self.drops), []
        for (time, lost), moved in zip(clock.drops, clock._drops_in_track().tolist(), strict=True):
            twin = next((drop for drop in own if _alike(drop, (time, lost * self.speed))), None)
            if twin:
                own.remove(twin)
            if twin or self.offset < time < self.end(duration):
                drops.append((moved, (twin[1] if twin else 0) - lost * self.speed))
        drops += [(float(clock.held_time(np.array(time))), lost) for time, lost in own]
        return replace(
            self,
            offset=round(float(clock.track_time(np.array(self.offset))), 6) + 0.0,
            drops=tuple(sorted((round(time, 6), round(lost, 6)) for time, lost in drops if abs(lost) > 1e-5)),
        )

    def _lost(self) -> Doubles:
        """Seconds lost before the first drop, and after each."""
        return np.cumsum([0.0, *(seconds for _, seconds in self.drops)])

    def _drops_in_track(self) -> Doubles:
        return (np.array([time for time, _ in self.drops]) - self.offset) * self.speed - self._lost()[:-1]


def full_clock(places: Sequence[Alignment]) -> Alignment:
    """The clock that has room for all that any track recorded, as if it were one more track.

    It starts with the earliest track, and runs on while the first track is paused.
    """
    pauses: list[tuple[float, float]] = []
    for place in places:
        own = [(time, lost / place.speed) for time, lost in place.drops if lost < 0]
        pauses += [drop for drop in own if not any(_alike(drop, known) for known in pauses)]
    return Alignment(min(0.0, *(place.offset for place in places)), drops=tuple(sorted(pauses)))


def _alike(one: tuple[float, float], other: tuple[float, float]) -> bool:
    return abs(one[0] - other[0]) <= _SAME_PLACE and abs(one[1] - other[1]) <= _SAME_LENGTH
