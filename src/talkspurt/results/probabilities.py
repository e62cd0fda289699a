"""What a detector believes, frame by frame."""

from dataclasses import dataclass

from talkspurt.labels.rules import SegmentRules
from talkspurt.labels.segments import Segment
from talkspurt.labels.spans import find_spans
from talkspurt.support.arrays import Floats


@dataclass(frozen=True, eq=False)
class Probabilities:
    """`values` is float32 (speakers, frames), and frame k covers [k, k + 1) * `step` seconds."""

    values: Floats
    step: float

    def segments(self, speakers: tuple[str, ...], duration: float, rules: SegmentRules) -> list[Segment]:
        return sorted(
            Segment(start, min(end, duration), speaker)
            for speaker, row in zip(speakers, self.values, strict=True)
            for start, end in find_spans(row, self.step, duration, rules).round(6).tolist()
        )
