"""The near talker's level, remembered for longer than a network's few seconds."""

import math

_PER_DB = math.log(10) / 10  # levels are natural logs of power
_BEHIND = 10 * _PER_DB  # a voice so far under the near talker is as likely in the background as not
_DOUBT = 1.5 * _PER_DB  # this much more or less changes the log-odds by 1
_MEMORY = 3.0  # seconds of the near talker's speech over which their level is averaged
_FADE = 0.04 * _PER_DB  # a second, so that a quieter talker who takes over is heard in the end
_SURE = 1.0  # log-odds from which a voice counts towards the near talker's level


class NearTalker:
    """Whoever has lately spoken loudest. Only speech counts, so a bang does not put a talker in the background."""

    def __init__(self, step: float) -> None:
        self._step, self._kept = step, math.exp(-_FADE * step)
        self._power = self._heard = 0.0

    def limit(self, level: float) -> float:
        """The highest log-odds of being in the foreground that a voice of this usual `level` can have."""
        return (level - math.log(self._power) + _BEHIND) / _DOUBT if self._power else math.inf

    def hear(self, level: float, log_odds: float) -> float:
        """Take the next `step` seconds, with the network's log-odds of foreground speech, and return the `limit`."""
        limit = self.limit(level)
        if min(limit, log_odds) > _SURE:
            self._heard = min(self._heard + self._step, _MEMORY)
            self._power += (math.exp(level) - self._power) * self._step / self._heard
        else:
            self._power *= self._kept
        return limit
