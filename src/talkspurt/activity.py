"""The result of every method: who speaks when."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from talkspurt.labels.rules import SLACK, SegmentRules
from talkspurt.labels.spans import bridged, find_spans, shaped
from talkspurt.support.arrays import Doubles, Floats
from talkspurt.support.errors import TalkspurtError

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from talkspurt.audio.source import Audio
    from talkspurt.labels.turns import Statistics

SPEECH = "speech"  # the one speaker of a result that does not tell people apart
UNNAMED = "audio"  # the name of a recording that came from no file
_WHISPER_CLIP = 29.99  # seconds; the batched pipeline reads 30 of each clip, and rounds its ends to samples
_WHISPER_PAUSE = 1.0  # seconds; each clip costs a whole pass of the encoder, so sentences stay together
_LABEL_STEP = 0.01  # seconds


class Segment(NamedTuple):
    """A stretch of one speaker's speech, in seconds of the source."""

    start: float
    end: float
    speaker: str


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

    def track_time(self, times: Doubles) -> Doubles:
        """Times on the first track's clock as seconds into this track."""
        lost = np.cumsum([0, *(seconds for _, seconds in self.drops)])
        before = np.searchsorted([time for time, _ in self.drops], times, side="right")
        return np.asarray((times - self.offset) * (1 + self.drift_ppm * 1e-6) - lost[before])

    def end(self, duration: float) -> float:
        """When a track of `duration` seconds ends, on the first track's clock."""
        lost = sum(seconds for _, seconds in self.drops)
        return self.offset + (duration + lost) / (1 + self.drift_ppm * 1e-6)


@dataclass(frozen=True)
class Track:
    """One source of a result. `stream` and `channel` count from 1, and None means all of them."""

    name: str
    file: str | None = None
    stream: int | None = None
    channel: int | None = None
    alignment: Alignment = Alignment()


@dataclass(frozen=True, eq=False)
class Activity:
    """Segments of speech, with the probabilities behind them if they come from a detector.

    `probabilities` is float32 (speakers, frames), and frame k covers [k, k + 1) * `frame_step` seconds.
    `speaker_tracks` names each speaker's nearest track, and `name` is the recording's name in RTTM files.
    """

    segments: list[Segment]
    speakers: tuple[str, ...]
    duration: float
    probabilities: Floats | None = field(default=None, repr=False)
    frame_step: float | None = None
    name: str = UNNAMED
    tracks: tuple[Track, ...] = ()
    speaker_tracks: dict[str, str] = field(default_factory=dict)
    rules: SegmentRules = field(default_factory=SegmentRules, repr=False)

    def resegment(
        self,
        *,
        threshold: float | None = None,
        hysteresis: float | None = None,
        min_speech: float | None = None,
        min_silence: float | None = None,
        pad: float | None = None,
        max_speech: float | None = None,
    ) -> "Activity":
        """A new result with other segment rules, without detecting again. Rules not given stay as they are."""
        if self.probabilities is None or self.frame_step is None:
            raise TalkspurtError(f"{self.name}: labels read from a file have no probabilities to resegment")
        rules = self.rules.overridden(
            threshold=threshold,
            hysteresis=hysteresis,
            min_speech=min_speech,
            min_silence=min_silence,
            pad=pad,
            max_speech=max_speech,
        )
        segments = [
            Segment(start, min(end, self.duration), speaker)
            for speaker, row in zip(self.speakers, self.probabilities, strict=True)
            for start, end in find_spans(row, self.frame_step, self.duration, rules).round(6).tolist()
        ]
        return replace(self, segments=sorted(segments), rules=rules)

    def spans(self) -> dict[str, Doubles]:
        """Each speaker's (segments, 2) starts and ends, in order."""
        found: dict[str, list[tuple[float, float]]] = {speaker: [] for speaker in self.speakers}
        for start, end, speaker in sorted(self.segments):
            found.setdefault(speaker, []).append((start, end))
        return {speaker: np.array(own, float).reshape(-1, 2) for speaker, own in found.items()}

    def anyone(self, pad: float = 0.0) -> Doubles:
        """The (spans, 2) starts and ends of the stretches within `pad` seconds of anyone's speech."""
        spans = np.array(sorted(segment[:2] for segment in self.segments), float).reshape(-1, 2)
        return bridged(np.maximum(spans + np.array([-pad, pad]), 0), SLACK)

    def clip_timestamps(self, *, batched: bool = False, pad: float = 0.2) -> list[float] | list[dict[str, float]]:
        """The `clip_timestamps` for faster-whisper's `WhisperModel` or, if `batched`, its batched pipeline."""
        rules = SegmentRules(min_speech=0, min_silence=_WHISPER_PAUSE, pad=pad, max_speech=_WHISPER_CLIP)
        clips = shaped(self.anyone(), self.duration, rules, *self.likeliest()).round(3).tolist()
        clips = clips or [[0.0, 0.0]]  # an empty list would stand for the whole recording
        return [{"start": start, "end": end} for start, end in clips] if batched else np.ravel(clips).tolist()

    def likeliest(self) -> tuple[Floats, float]:
        """The probability that anyone speaks, with its frame step. Labels from a file give a constant."""
        if self.probabilities is None or self.frame_step is None:
            return np.ones(1, np.float32), _LABEL_STEP
        return self.probabilities.max(axis=0, initial=0), self.frame_step

    # These four are the doors to the layers above, which import this module; so they import when called.

    def statistics(self) -> "dict[str, Statistics]":
        """Each speaker's talk time, turns, overlaps and gaps."""
        from talkspurt.labels.turns import statistics

        return statistics(self)

    def plot(
        self,
        path: str | os.PathLike[str] | None = None,
        *,
        audio: "Audio | Sequence[Audio] | None" = None,
        sample_rate: float | None = None,
    ) -> "Figure":
        """A matplotlib figure of the audio, the probabilities and each speaker's lane, saved if `path` is given.

        Files are read again by their paths; arrays are shown if they are given again as `audio`.
        """
        from talkspurt.views.plot import plot

        return plot(self, path, audio, sample_rate)

    def _repr_html_(self) -> str | None:
        from talkspurt.views.notebook import timeline

        return timeline(self)

    def write(self, path: str | os.PathLike[str], *, format: str | None = None) -> None:
        """Save the segments atomically, in `format` or else in the one that the suffix stands for."""
        from talkspurt.results.formats import write

        write(self, path, format=format)
