"""The public face of a result."""

import math
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from talkspurt.labels import turns, whisper
from talkspurt.labels.rules import SegmentRules, takes_rules
from talkspurt.labels.segments import UNNAMED, Labels, Line, Segment
from talkspurt.results import formats
from talkspurt.results.result import Result
from talkspurt.results.sources import Track
from talkspurt.support.arrays import Doubles, Floats
from talkspurt.support.files import StrPath, check_destination

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from talkspurt.audio.source import Audio


class Activity:
    """Who speaks when: labels and, if they come from a detector, the probabilities and the audio behind them.

    Detectors and `read` return one. To make one of your own labels, give (start, end, speaker) segments. `speakers`
    and `duration` then follow from those unless they are given.
    """

    def __init__(
        self,
        segments: Iterable[tuple[float, float, str]],
        speakers: Iterable[str] = (),
        duration: float | None = None,
        *,
        name: str = UNNAMED,
    ) -> None:
        own = sorted(Segment(*segment) for segment in segments)
        everyone = tuple(dict.fromkeys([*speakers, *(segment.speaker for segment in own)]))
        last = max((segment.end for segment in own), default=0.0)
        self.result = Result(Labels(own, everyone, last if duration is None else duration, name))

    @classmethod
    def of(cls, result: Result) -> "Activity":
        activity = cls.__new__(cls)
        activity.result = result
        return activity

    @property
    def segments(self) -> list[Segment]:
        """In order of their starts. The list may be edited."""
        return self.result.labels.segments

    @property
    def lines(self) -> list[Line]:
        """What is said, if the labels have text. The list may be edited."""
        return self.result.labels.lines

    @property
    def speakers(self) -> tuple[str, ...]:
        return self.result.labels.speakers

    @property
    def duration(self) -> float:
        return self.result.labels.duration

    @property
    def name(self) -> str:
        """The recording's name, as in RTTM files."""
        return self.result.labels.name

    @property
    def probabilities(self) -> Floats | None:
        """float32 (speakers, frames). Frame k covers [k, k + 1) * `frame_step` seconds."""
        return self.result.probabilities.values if self.result.probabilities else None

    @property
    def frame_step(self) -> float | None:
        return self.result.probabilities.step if self.result.probabilities else None

    @property
    def tracks(self) -> tuple[Track, ...]:
        return self.result.sources.tracks

    @property
    def speaker_tracks(self) -> dict[str, str]:
        """The name of each speaker's nearest track."""
        return self.result.sources.speaker_tracks

    @property
    def method(self) -> str | None:
        return self.result.method

    @property
    def rules(self) -> SegmentRules:
        """The rules that made the segments; the defaults if the labels do not say."""
        return self.result.rules or SegmentRules()

    @takes_rules()
    def resegment(self, **rules: float | None) -> "Activity":
        """A new result with other segment rules, without detecting again. Rules not given stay as they are."""
        return Activity.of(self.result.segmented(self.rules.overridden(**rules)))

    def spans(self) -> dict[str, Doubles]:
        """Each speaker's (segments, 2) starts and ends, in order."""
        return self.result.labels.spans()

    def anyone(self, pad: float = 0.0) -> Doubles:
        """The (spans, 2) starts and ends of the stretches within `pad` seconds of any segment."""
        return self.result.labels.anyone(pad)

    def likeliest(self) -> tuple[Floats, float]:
        """The probability that anyone speaks, with its frame step. Labels from a file give a constant."""
        return self.result.likeliest()

    def clip_timestamps(self, *, batched: bool = False, pad: float = 0.2) -> list[float] | list[dict[str, float]]:
        """The `clip_timestamps` for faster-whisper's `WhisperModel` or, if `batched`, its batched pipeline."""
        formats.check_ends(self.result.labels, "cut into clips")
        clips = whisper.clips(self.result.labels, self.result.missing_pad(pad), *self.likeliest())
        return [{"start": start, "end": end} for start, end in clips.tolist()] if batched else clips.ravel().tolist()

    def statistics(self) -> dict[str, turns.Statistics]:
        """Each speaker's talk time, turns, overlaps and gaps."""
        formats.check_ends(self.result.labels, "counted")
        return turns.statistics(self.result.labels)

    def write(self, path: StrPath, *, format: str | None = None) -> None:
        """Save the labels atomically, in `format` or else in the one that the suffix stands for."""
        formats.write(self.result, path, format=format)

    def plot(
        self,
        path: StrPath | None = None,
        *,
        audio: "Audio | Sequence[Audio] | None" = None,
        sample_rate: float | None = None,
        salvage: bool = False,
    ) -> "Figure":
        """A matplotlib figure of the audio, the probabilities and each speaker's lane, saved if `path` is given.

        Files are read again by their paths; arrays are shown if they are given again as `audio`.
        """
        from talkspurt.recording.given import gather
        from talkspurt.views.plot import check_picture, plot

        formats.check_ends(self.result.labels, "drawn")
        check_picture(Path(path or "figure.png"))
        there = self.tracks and all(track.path and Path(track.path).is_file() for track in self.tracks)
        if audio is None and not there:
            return plot(self.result, path, None)
        given = gather(self.result if audio is None else audio, self.result, sample_rate, salvage)
        if path is not None:
            check_destination(Path(path), given.files)
        with given.labelled(logged=False) as labelled:
            return plot(self.result, path, labelled)

    def __repr__(self) -> str:
        return f"Activity({self.segments!r}, {self.speakers!r}, {self.duration!r}, name={self.name!r})"

    def _repr_html_(self) -> str | None:
        from talkspurt.views.notebook import lanes

        return lanes(self.result) if self.duration < math.inf else None
