"""The rules that turn probabilities into segments. Every call and command takes its segment options from here."""

import inspect
import math
from collections.abc import Callable
from dataclasses import dataclass, field, fields, replace
from numbers import Real
from typing import Any, Self, TypeVar

from talkspurt.support.errors import TalkspurtError

SLACK = 1e-6  # seconds; keeps a length that equals a limit from failing it by rounding
Call = TypeVar("Call", bound=Callable[..., Any])


def _rule(default: float, meaning: str) -> float:
    return field(default=default, metadata={"meaning": meaning})


@dataclass(frozen=True)
class SegmentRules:
    """How probabilities become segments. Lengths are in seconds.

    A segment opens at `threshold` and closes `hysteresis` below it, but never below half of it. Then pauses
    under `min_silence` are bridged, segments under `min_speech` are dropped, the rest grow by `pad` on each
    side, and those over `max_speech` are split at their deepest pauses.
    """

    threshold: float = _rule(0.5, "Probability at which a segment opens.")
    hysteresis: float = _rule(0.15, "How far below the threshold it closes.")
    min_speech: float = _rule(0.08, "Drop segments shorter than this, in seconds.")
    min_silence: float = _rule(0.32, "Bridge pauses shorter than this, in seconds.")
    pad: float = _rule(0.0, "Seconds added on each side.")
    max_speech: float = _rule(math.inf, "Split longer segments at their deepest pause.")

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
        if unknown := options.keys() - MEANINGS.keys():
            raise TypeError(f"unexpected keyword argument {min(unknown)!r}")
        given = {name: value for name, value in options.items() if value is not None}
        return replace(self, **given) if given else self


MEANINGS: dict[str, str] = {rule.name: rule.metadata["meaning"] for rule in fields(SegmentRules)}
LIVE_RULES = tuple(name for name in MEANINGS if name not in ("pad", "max_speech"))  # those need the future


def takes_rules(*names: str, annotation: Callable[[str], object] = lambda _: float | None) -> Callable[[Call], Call]:
    """Show a function's `**rules` to `help` and to the command line as options: those in `names`, or else all."""

    def spell_out(function: Call) -> Call:
        signature = inspect.signature(function)
        *others, _ = signature.parameters.values()
        rules = [
            inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation(name))
            for name in names or MEANINGS
        ]
        function.__signature__ = signature.replace(parameters=others + rules)  # type: ignore[attr-defined]
        function.__annotations__ |= {rule.name: rule.annotation for rule in rules}
        return function

    return spell_out
