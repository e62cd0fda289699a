"""The rules that turn probabilities into segments."""

import math
from dataclasses import dataclass, fields, replace
from numbers import Real
from typing import Self

from talkspurt.support.errors import TalkspurtError

SLACK = 1e-6  # seconds; keeps a length that equals a limit from failing it by rounding

# The defaults of the editing commands, in seconds unless they say otherwise
SPLIT_PAD, SPLIT_LONGEST = 0.2, 30.0
GATE_PAD, GATE_FADE, GATE_DEPTH_DB = 0.2, 0.02, 40.0
REDACT_PAD, REDACT_THRESHOLD = 0.3, 0.1


@dataclass(frozen=True)
class SegmentRules:
    """How probabilities become segments. Lengths are in seconds.

    A segment opens at `threshold` and closes `hysteresis` below it, but never below half of it. Then pauses
    under `min_silence` are bridged, segments under `min_speech` are dropped, the rest grow by `pad` on each
    side, and those over `max_speech` are split at their deepest pauses.
    """

    threshold: float = 0.5
    hysteresis: float = 0.15
    min_speech: float = 0.08
    min_silence: float = 0.32
    pad: float = 0.0
    max_speech: float = math.inf

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            if not isinstance(value, Real) or not float(value) >= 0:
                raise TalkspurtError(f"{name} must be a number, zero or more, not {value!r}")
        if not 0 < self.threshold <= 1:
            raise TalkspurtError(f"threshold must be above 0 and at most 1, not {self.threshold!r}")
        if self.pad == math.inf:
            raise TalkspurtError("pad must be finite")
        if not self.max_speech - 2 * self.pad >= 0.1 - SLACK:
            raise TalkspurtError(
                f"max_speech must exceed twice the pad of {self.pad:g} s by 0.1 s or more, not be {self.max_speech:g} s"
            )

    @property
    def closing(self) -> float:
        """The probability below which a segment closes."""
        return max(self.threshold - self.hysteresis, self.threshold / 2)

    def overridden(self, **options: float | None) -> Self:
        """These rules, with those of `options` that are not None."""
        given = {name: value for name, value in options.items() if value is not None}
        return replace(self, **given) if given else self


RULE_NAMES = tuple(rule.name for rule in fields(SegmentRules))
