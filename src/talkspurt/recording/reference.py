"""True labels, to compare with a recording's own."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from talkspurt.labels.segments import Labels
from talkspurt.recording.given import Given, read_for
from talkspurt.recording.labelled import Labelled, attach
from talkspurt.results.alignment import Alignment
from talkspurt.results.result import Result
from talkspurt.results.sources import Sources
from talkspurt.support.errors import TalkspurtError
from talkspurt.support.files import StrPath

_LONGER = 1.0  # seconds by which a reference may outlast the audio; codecs and rounded times differ by less


@dataclass(frozen=True)
class Reference:
    """`name` stands for it in messages."""

    result: Result
    name: str

    @classmethod
    def of(cls, reference: StrPath | Result, inputs: Given, tiers: Sequence[str] | None) -> "Reference":
        """A file is read as labels for these `inputs` would be."""
        if isinstance(reference, Result):
            return cls(reference, "the reference")
        return cls(read_for(reference, inputs, tiers), str(reference))

    def on(self, labelled: Labelled) -> "Reference":
        """On the clock of `labelled`. A reference that knows its audio is refused for any other."""
        if not self.result.sources.tracks:
            return self
        try:
            own = attach(self.result, labelled.sources, align=False)
        except TalkspurtError as error:
            raise TalkspurtError(f"{self.name}: {error}") from error
        first, result = labelled.placed[0], own.result
        there = next(each for each in own.placed if each.source is first.source)
        # From the reference's clock to that of the first source, and from there to the one that is shown
        for clock in (there.tracks[0].alignment, Alignment().rebased(first.tracks[0].alignment, math.inf)):
            result = result.on_clock_of(clock, float(clock.track_time(np.array(result.labels.duration))), Sources())
        return replace(self, result=result)

    def labels_for(self, labelled: Labelled) -> Labels:
        """Once the audio has been read: the labels, unless they are of a longer recording."""
        labels, duration = self.result.labels, labelled.duration
        times = [labels.duration, *(time for each in labels.segments for time in each[:2])]
        if (last := max((time for time in times if time < math.inf), default=0)) > duration + _LONGER:
            raise TalkspurtError(
                f"{self.name}: runs until {last:.1f} s, but {labelled.sources[0].name} ends at {duration:.1f} s, "
                "so it is of another recording"
            )
        return labels.ended(duration)
