"""The segment rules, applied frame by frame as the frames come."""

import math
from typing import Literal, NamedTuple

from talkspurt.audio.spectra import FRAME_STEP
from talkspurt.labels.rules import SLACK, SegmentRules


class Event(NamedTuple):
    """Speech starts or ends, `time` seconds into the stream."""

    kind: Literal["start", "end"]
    time: float


def _log_odds(probability: float) -> float:
    return math.log(probability / (1 - probability)) if probability < 1 else math.inf


class Events:
    """Gives the edges that `find_spans` would, each as soon as it is certain. Frame k is centred on k steps."""

    def __init__(self, rules: SegmentRules, first_frame: int) -> None:
        self.speaking = False
        self._opening, self._closing = _log_odds(rules.threshold), _log_odds(rules.closing)
        self._shortest = (rules.min_speech - SLACK) / FRAME_STEP
        self._pause = (rules.min_silence - SLACK) / FRAME_STEP
        self._frame = first_frame
        self._start: int | None = None  # of the segment that is open, though perhaps too short as yet
        self._stop = 0
        self._settled = 0.0  # seconds; nothing may be reported before this

    def add(self, log_odds: list[float], events: list[Event]) -> None:
        """Take one or more frames, and append to `events`."""
        if self._start is None and max(log_odds) < self._opening:  # most steps change nothing, and are quickly done
            self._frame += len(log_odds)
        elif self.speaking and self._stop == self._frame and min(log_odds) >= self._closing:
            self._stop = self._frame = self._frame + len(log_odds)
        else:
            self._add_each(log_odds, events)

    def _add_each(self, log_odds: list[float], events: list[Event]) -> None:
        for value in log_odds:
            running = self._start is not None and self._stop == self._frame
            self._frame += 1
            if value >= (self._closing if running else self._opening) and self._time(self._frame) > self._settled:
                self._stop = self._frame
                if self._start is None:
                    self._start = self._frame - 1
                if not self.speaking and self._stop - self._start >= self._shortest:
                    self.speaking = True
                    events.append(Event("start", max(self._time(self._start), self._settled)))
            elif self._start is not None and self._frame - self._stop >= self._pause:
                events += self._ended(self._time(self._stop))

    def close(self, now: float) -> list[Event]:
        """End the open segment: `now` if speech goes on, or else where it stopped."""
        events = self._ended(now if self._stop == self._frame else self._time(self._stop))
        self._settled = now if events else self._settled
        return events

    def _ended(self, time: float) -> list[Event]:
        events = [Event("end", time)] * self.speaking
        self.speaking, self._start = False, None
        return events

    @staticmethod
    def _time(frame: int) -> float:
        return round((frame - 0.5) * FRAME_STEP, 6)
