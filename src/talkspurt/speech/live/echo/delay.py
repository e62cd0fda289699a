"""How late the echo is, judged by likeness of spectra. That needs no phase, so distortion and drift do it no harm."""

import numpy as np

from talkspurt.speech.live.echo.bands import BINS, step_mean
from talkspurt.speech.live.echo.filter import TAPS, History
from talkspurt.speech.live.network import STEP
from talkspurt.support.arrays import Floats

_MEAN_RATE, _SCORE_RATE = 0.4, 0.3  # shares of a running mean that each step replaces
_FAINT = 30  # the squared norm of a pattern that is too flat to mean much
_SHARPNESS = 60  # log-odds of a delay for each unit of likeness


def _detail() -> Floats:
    """A matrix that takes most of the smooth shape out of a log spectrum, and leaves its harmonics."""
    near = np.exp(-0.5 * (np.subtract.outer(np.arange(BINS), np.arange(BINS)) / 20) ** 2)
    return np.asarray(np.eye(BINS) - 0.7 * near / near.sum(axis=0), np.float32)


def _rooms() -> Floats:
    """For a direct sound at each tap, how a usual room spreads its power over the taps."""
    later = np.subtract.outer(np.arange(TAPS), np.arange(TAPS))
    powers = np.where(later < 0, 1.15 * np.exp(1.4 * later), np.exp(-later / 4) + 0.15 * np.exp(-later / 20))
    return np.asarray(np.where(powers > 1e-6, powers, 0) / powers.sum(axis=1).max(), np.float32)


_DETAIL, _ROOMS = _detail(), _rooms()


class Patterns:
    """What is new in spectra, as vectors of at most unit length. The product of two says how alike they are."""

    def __init__(self, shape: tuple[int, ...]) -> None:
        self._means, self._steps = np.zeros((*shape, 1, BINS), np.float32), 0

    def of(self, powers: Floats) -> Floats:
        """Take and give (STEP, BINS)."""
        self._steps += 1
        changes = np.log(powers)
        changes -= self._means
        self._means += step_mean(changes) * max(_MEAN_RATE, 1 / self._steps)
        patterns: Floats = (changes.reshape(-1, BINS) @ _DETAIL).reshape(powers.shape)
        patterns /= np.sqrt(np.vecdot(patterns, patterns) + _FAINT)[..., None]
        return patterns


class Delay:
    """`chances` that the direct sound is at each tap, and how alike the microphone is to the likeliest of them."""

    def __init__(self, shape: tuple[int, ...]) -> None:
        self._played = History(shape, np.float32)
        self._scores = np.zeros((*shape, TAPS), np.float32)
        self.chances: Floats = np.full((*shape, TAPS), 1 / TAPS, np.float32)
        self.likeness: Floats = np.zeros((*shape, 1), np.float32)

    def update(self, played: Floats, heard: Floats) -> None:
        """Take a step's patterns: those of the playback, and those of the microphone."""
        self._scores *= 1 - _SCORE_RATE
        shares = heard * (_SCORE_RATE / STEP)
        for frame, past in enumerate(self._played.add(played)):
            self._scores += np.matvec(past, shares[..., frame, :])
        self.likeness = np.maximum.reduce(self._scores, axis=-1, keepdims=True)
        odds = np.exp(np.maximum((self._scores - self.likeness) * _SHARPNESS, -30))
        np.divide(odds, np.add.reduce(odds, axis=-1, keepdims=True), self.chances)

    def spread(self) -> Floats:
        """The share of the echo's power that each tap should hold."""
        return self.chances @ _ROOMS
