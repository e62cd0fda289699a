"""How fast the filter learns. The constants were fitted to cancel most in simulated calls.

It learns quickly while what it leaves over looks like the playback, and hardly at all while that does not, which is
when the user speaks.
"""

from typing import NamedTuple

import numpy as np

from talkspurt.speech.live.echo.bands import BANDS, HERTZ, TO_BINS, step_mean
from talkspurt.speech.live.echo.filter import TAPS, EchoFilter
from talkspurt.support.arrays import Complexes, Floats

_STEP_SIZE, _CAUTION = 0.6, 0.7  # the largest step, and how far an unexpected error shortens it
_FAINT, _ACTIVE = (
    0.01,
    0.3,
)  # of the playback's usual power: it teaches little under the first, and much over the second
_LEAK_RATE = 0.65  # the share of its error that the leak makes up in a step, at most
_LEAK_CREEP = 0.025  # nepers a step by which it may rise in any case
_UNLIKE, _LEAK_BOOST = 0.15, 8  # the likeness of unrelated sounds, and how much any more speeds the rise
_HARM_RATE, _HARMLESS = 0.55, 0.85  # a running mean's share for each step; the microphone's power over what is left
_LEARNED_SHARE, _EVEN_SHARE = 0.32, 0.02  # of the profile: by the filter's own weights, and for any delay
_LEARNED_EVERY, _LEARNED_POWER = 4, 0.7  # steps; an exponent under 1 lets the weak taps learn too
_PHASE_RATE, _SPEED_RATE, _SPEED_KEPT = 0.3, 0.06, 0.996  # of the phase-locked loop, each step
_DOUBT, _NO_EVIDENCE = 0.3, 400  # an estimate's least error as a share of it, and the weight of a phase error of 0
_KILOHERTZ = HERTZ / 1000
_TURNS = 1j * _KILOHERTZ


class Outcome(NamedTuple):
    """What came of the filter's estimate for a step. The first five are (STEP, BINS)."""

    estimate: Complexes
    left: Complexes  # the microphone less the estimate
    estimate_powers: Floats
    left_powers: Floats
    aligned_powers: Floats  # of the playback, as late and as spread out as its echo
    bands: Floats  # (3, 1, BANDS) mean powers: the microphone, what is left, and the aligned playback
    likeness: Floats  # (1, 1), of what is left to the aligned playback


class Learning:
    """`leak` is the power that the filter should leave in each bin, over that of the aligned playback."""

    def __init__(self, echo_filter: EchoFilter, shape: tuple[int, ...]) -> None:
        self._filter, self._steps = echo_filter, 0
        self._usual, self._lately = np.zeros(
            (2, 3, *shape, 1, BANDS), np.float32
        )  # running means of an outcome's bands
        self._log_leak = np.zeros((*shape, 1, BANDS), np.float32)
        self._learned = np.zeros((*shape, TAPS), np.float32)
        self._speed = np.zeros((*shape, 1, 1), np.float32)  # of the drift, in radians a step at 1 kHz
        self.leak: Floats = np.exp(self._log_leak) @ TO_BINS

    def step(self, outcome: Outcome, profile: Floats, rate: float) -> None:
        """Adapt the filter, whose taps have the shares in `profile`. `rate` is that of the slow running means."""
        self._steps += 1
        self._usual += (outcome.bands - self._usual) * rate
        self._follow_leak(outcome)
        errors, usual = step_mean(outcome.left_powers), self._usual[2] @ TO_BINS
        gains = _STEP_SIZE / (outcome.aligned_powers + (_FAINT * usual + _CAUTION * errors / self.leak))  # as Kalman's
        self._filter.adapt(outcome.left * gains, profile, self._drift(outcome, errors) * self._shrinkage(outcome.bands))
        if self._steps % _LEARNED_EVERY == 1:
            importance = usual / (self._usual[0] @ TO_BINS)
            learned = np.vecdot(np.square(np.abs(self._filter.weights)), importance) ** _LEARNED_POWER + 1e-12
            self._learned = learned * (_LEARNED_SHARE / learned.sum(axis=-1, keepdims=True)) + _EVEN_SHARE / TAPS

    def profile(self, spread: Floats) -> Floats:
        """Each tap's share of the echo's power, from the `spread` that the delay suggests and from the weights."""
        return spread * (1 - _LEARNED_SHARE) + self._learned

    def _follow_leak(self, outcome: Outcome) -> None:
        """Downwards quickly. Upwards only as far as what is left looks like the playback: else it is the user."""
        _, left, aligned = outcome.bands
        surplus = np.log(left / aligned) - self._log_leak
        if self._steps == 1:
            self._log_leak += surplus
        else:
            rise = _LEAK_CREEP + _LEAK_BOOST * np.maximum(outcome.likeness - _UNLIKE, 0) * np.maximum(surplus, 0)
            self._log_leak += np.minimum(_LEAK_RATE * surplus, rise) * (aligned / (aligned + _ACTIVE * self._usual[2]))
        self.leak = np.exp(self._log_leak) @ TO_BINS

    def _shrinkage(self, bands: Floats) -> Floats:
        """A factor for each bin. An estimate that adds to the microphone's power is out of date, and must go."""
        self._lately += (bands - self._lately) * _HARM_RATE
        kept = np.minimum(self._lately[0] / (_HARMLESS * self._lately[1]), 1)
        self._lately[1] *= kept
        factors: Floats = np.sqrt(kept) @ TO_BINS
        return factors

    def _drift(self, outcome: Outcome, errors: Floats) -> Complexes:
        """A turn for each bin. Where two clocks differ, the echo slides faster than single taps could follow."""
        trust = _KILOHERTZ / (errors + _DOUBT * outcome.estimate_powers)
        lead = np.add.reduce((outcome.left * outcome.estimate.conj()).imag * trust, axis=(-2, -1), keepdims=True)
        lead /= np.add.reduce(outcome.estimate_powers * trust * _KILOHERTZ, axis=(-2, -1), keepdims=True) + _NO_EVIDENCE
        self._speed = _SPEED_KEPT * self._speed + _SPEED_RATE * lead
        turns: Complexes = np.exp((_PHASE_RATE * lead + self._speed) * _TURNS)
        return turns
