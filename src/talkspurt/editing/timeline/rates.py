"""Frame rates and timecodes. Editors know whole rates, and those that NTSC slows by 1000/1001."""

import math
import re
from collections.abc import Iterable
from fractions import Fraction

from talkspurt.support.errors import TalkspurtError

_NTSC = Fraction(1000, 1001)
_FASTEST = 240  # frames a second
_KNOWN = [*map(Fraction, range(1, _FASTEST + 1)), *(whole * _NTSC for whole in (24, 30, 48, 60, 120, 240))]
_USUAL = (24, 25, 30, 50, 60)
_CLOSE = 2e-4  # of a rate; 23.98 is this near to 24000/1001, and 24 is not
_TIMECODE = re.compile(r"(\d\d):(\d\d):(\d\d)([:;])(\d{2,3})")


def checked_rate(value: object) -> Fraction:
    """A rate as people write it: 25, 29.97 or "30000/1001"."""
    text = str(value)
    rate = _known(Fraction(text)) if re.fullmatch(r"\d{1,9}(\.\d{1,20}|/[1-9]\d{0,9})?", text) else None
    if rate is None:
        raise TalkspurtError(
            f"frame_rate must be a whole number up to {_FASTEST}, or a rate such as 29.97 or 30000/1001, not {value!r}"
        )
    return rate


def nominal_rate(measured: Iterable[Fraction | None]) -> Fraction:
    """The rate that a video stands for, from what its header tells. A phone's varies, and is often none of ours."""
    rates = [rate for rate in measured if rate] or [Fraction(_USUAL[0])]
    return next(filter(None, map(_known, rates)), Fraction(min(_USUAL, key=lambda usual: abs(usual - rates[0]))))


def _known(rate: Fraction) -> Fraction | None:
    return next((known for known in _KNOWN if abs(rate - known) <= _CLOSE * known), None)


def timebase(rate: Fraction) -> int:
    """The frames that a timecode counts to a second."""
    return math.ceil(rate)


def whole_frames(seconds: float, rate: Fraction) -> int:
    """How many frames fit in. A float may fall just short of the last one."""
    return math.floor(seconds * rate + 1e-3)


def timecode_seconds(text: str, rate: Fraction) -> Fraction | None:
    """When a timecode's frame starts, if it is one. A semicolon marks SMPTE's drop-frame count."""
    if not (found := _TIMECODE.fullmatch(text)):
        return None
    minutes, base = int(found[1]) * 60 + int(found[2]), timebase(rate)
    dropped = base // 15 * (minutes - minutes // 10) if found[4] == ";" else 0
    return ((minutes * 60 + int(found[3])) * base + int(found[5]) - dropped) / rate


def timecode_text(frame: int, rate: Fraction) -> str:
    """The timecode that drops no frames."""
    seconds, frames = divmod(frame, timebase(rate))
    return f"{seconds // 3600:02}:{seconds // 60 % 60:02}:{seconds % 60:02}:{frames:02}"
