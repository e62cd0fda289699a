"""Follows the echo step by step, and describes each step to the network.

The first step's patterns are taken against a power of 1. Nothing else depends on the gain of either signal.
"""

import numpy as np

from talkspurt.speech.live.echo.bands import BANDS, BINS, banded, step_mean
from talkspurt.speech.live.echo.delay import Delay, Patterns
from talkspurt.speech.live.echo.filter import TAPS, EchoFilter, History
from talkspurt.speech.live.echo.learning import Learning, Outcome
from talkspurt.speech.live.network import STEP
from talkspurt.support.arrays import Complexes, Floats

CHANNELS, CLUES = 11, STEP + 2  # what the network gets for each band and frame, and for each step
MEMORY = 128  # numbers in each of the two states of the network's LSTM
# Rows of powers. The playback takes two. Then come the microphone, what the filter leaves of it, the playback as
# late and as spread out as its echo, the filter's estimate, the playback at the direct sound's delay, the playback
# over all delays, and what the filter is expected to leave.
_PLAYED, _HEARD, _LEFT, _ALIGNED, _ESTIMATE, _DIRECT, _RECENT, _EXPECTED = 0, 2, 3, 4, 5, 6, 7, 8
_LEVEL_ROWS = np.array([0, 0, 1, 1, 0, 1, 0, 0, 1])  # whether each is measured against the microphone's level
_SILENCE, _FLOOR, _PATTERN_FLOOR = 1e-18, 1e-6, 1e-4  # a power, and two shares of a level
_LEVEL_RATE = 0.04  # the share of a running level that each step replaces
_NOISE_RISE = 0.08  # nepers a step by which the noise floor may rise


class EchoTracker:
    """After each step, `features` is (CHANNELS, *shape, STEP, BANDS), and `clues` is (*shape, CLUES).

    The clues are how well the best delay fits, how new the call is, and for each frame how much what is left looks
    like the playback.
    """

    def __init__(self, shape: tuple[int, ...] = ()) -> None:
        def zeros(*axes: int) -> Floats:
            return np.zeros(axes, np.float32)

        self.features, self.clues = zeros(CHANNELS, *shape, STEP, BANDS), zeros(*shape, CLUES)
        self._filter, self._delay, self._patterns = EchoFilter(shape), Delay(shape), Patterns((_ALIGNED + 1, *shape))
        self._played, self._learning = History(shape, np.float32), Learning(self._filter, shape)
        self._powers, self._details = zeros(_EXPECTED + 1, *shape, STEP, BINS), zeros(3, *shape, STEP, BINS)
        self._levels, self._steps = zeros(2, *shape, 1, 1), 0
        self._profiles = np.full((*shape, 3, TAPS), 1 / TAPS, np.float32)  # for _ALIGNED, _DIRECT and _RECENT
        self._through = zeros(*shape, STEP, 3, BINS)  # the playback's power through each of those
        self._noise = np.full((*shape, 1, BANDS), np.inf, np.float32)

    def step(self, heard: Complexes, played: Complexes) -> None:
        """Take the spectra of the microphone, (STEP, BINS), and of the playback, (STEP * DENSITY, BINS)."""
        self._steps += 1
        rate = max(_LEVEL_RATE, 1 / self._steps)
        estimate = self._filter.estimate(played)
        left = heard - estimate
        levels = self._measure(heard, played, estimate, left, rate)
        patterns = self._patterns.of(self._powers[: _ALIGNED + 1] + _PATTERN_FLOOR * levels[: _ALIGNED + 1])
        self._delay.update(np.concatenate([patterns[_PLAYED], patterns[_PLAYED + 1]], axis=-2), patterns[_HEARD])
        bands = banded(self._powers[_HEARD:])
        self._describe(bands, levels[_HEARD:], patterns)
        self.clues[..., :1], self.clues[..., 1] = self._delay.likeness, rate
        powers, likeness = self._powers, step_mean(self.clues[..., 2:, None])
        outcome = Outcome(
            estimate, left, powers[_ESTIMATE], powers[_LEFT], powers[_ALIGNED], step_mean(bands[:3]), likeness
        )
        self._learning.step(outcome, self._profiles[..., 0, :], rate)
        self._profiles[..., 0, :] = self._learning.profile(self._delay.spread())
        self._profiles[..., 1, :] = self._delay.chances

    def _measure(
        self, heard: Complexes, played: Complexes, estimate: Complexes, left: Complexes, rate: float
    ) -> Floats:
        """Fill in the powers, and give the running level of the signal that each row belongs to."""
        powers, playing = self._powers, np.square(np.abs(played))
        for frame, past in enumerate(self._played.add(playing)):
            np.matmul(self._profiles, past, self._through[..., frame, :, :])
        for row, spectra in ((_HEARD, heard), (_LEFT, left), (_ESTIMATE, estimate)):
            np.square(np.abs(spectra), powers[row])
        powers[_PLAYED], powers[_PLAYED + 1] = playing[..., :STEP, :], playing[..., STEP:, :]
        powers[_ALIGNED], powers[_DIRECT] = self._through[..., 0, :], self._through[..., 1, :]
        powers[_RECENT] = self._through[..., 2, :]
        np.multiply(powers[_ALIGNED], self._learning.leak, powers[_EXPECTED])
        now = np.add.reduce(powers[_HEARD - 1 : _HEARD + 1], axis=(-2, -1), keepdims=True)
        self._levels += (now / (STEP * BINS) + _SILENCE - self._levels) * rate
        levels: Floats = self._levels.take(_LEVEL_ROWS, axis=0)
        powers += _FLOOR * levels
        return levels

    def _describe(self, bands: Floats, levels: Floats, patterns: Floats) -> None:
        """The log bands, how far what is left rises over its noise, and three details that banding would blur."""
        np.log(bands / levels, self.features[: len(bands)])
        left = np.log(bands[_LEFT - _HEARD])
        self._noise = np.minimum(self._noise + _NOISE_RISE, step_mean(left))
        np.subtract(left, self._noise, self.features[len(bands)])
        powers, details = self._powers, self._details
        np.multiply(patterns[_LEFT], patterns[_ALIGNED], details[0])
        np.square(patterns[_LEFT], details[1])
        np.divide(powers[_LEFT], powers[_LEFT] + powers[_ESTIMATE], details[2])
        self.features[-len(details) :] = banded(details)
        np.add.reduce(details[0], axis=-1, out=self.clues[..., 2:])
