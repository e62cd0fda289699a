"""A linear model of the echo: in each frequency bin, a weighted sum of the playback's past spectra.

Every class in this package takes the `shape` of a batch of calls: () when live, and (calls,) in training.
"""

import numpy as np

from talkspurt.speech.live.echo.bands import BINS
from talkspurt.speech.live.network import STEP
from talkspurt.support.arrays import Complexes, Floats

DENSITY = 2  # playback frames for each of the microphone's; with one, an echo midway between two would lose only 6 dB
TAPS = 96  # playback frames, 8 ms apart: a delay of half a second, and a quarter of a second of reverberation
_SPARE = 12 * STEP * DENSITY  # rows that are filled before a history moves back to its start
_ALL_TAPS = np.ones(TAPS, np.float32)


class History:
    """The newest rows of something that is known for each playback frame."""

    def __init__(self, shape: tuple[int, ...], dtype: type) -> None:
        self._rows: np.ndarray = np.zeros((*shape, TAPS + _SPARE, BINS), dtype)
        self._end = TAPS

    def add(self, rows: np.ndarray) -> list[np.ndarray]:
        """Take a step's rows. For each of its microphone frames, give the (TAPS, BINS) up to it, oldest first."""
        if self._end == TAPS + _SPARE:
            self._rows[..., :TAPS, :], self._end = self._rows[..., _SPARE:, :], TAPS
        start, end = self._end, self._end + STEP * DENSITY
        self._rows[..., start:end, :], self._end = rows, end
        return [self._rows[..., stop - TAPS : stop, :] for stop in range(start + DENSITY, end + 1, DENSITY)]


class EchoFilter:
    """A proportionate NLMS filter. Spectra are (frames, BINS), and `weights` is (TAPS, BINS)."""

    def __init__(self, shape: tuple[int, ...]) -> None:
        self.weights, self._work, self._more = np.zeros((3, *shape, TAPS, BINS), np.complex64)
        self._parts = self._work.view(np.float32)  # real and imaginary; real factors are quicker on these
        self._estimate = np.zeros((*shape, STEP, BINS), np.complex64)
        self._sums = list(np.moveaxis(self._estimate.view(np.float32), -2, 0))
        self._played, self._conjugates = History(shape, np.complex64), History(shape, np.complex64)

    def estimate(self, played: Complexes) -> Complexes:
        """Take the playback's next frames, and give the echo that is expected in the microphone's."""
        self._newest = self._conjugates.add(played.conj())
        for past, total in zip(self._played.add(played), self._sums, strict=True):
            np.multiply(self.weights, past, self._work)
            np.matmul(_ALL_TAPS, self._parts, total)
        return self._estimate

    def adapt(self, errors: Complexes, profile: Floats, factors: Complexes) -> None:
        """Step against the scaled `errors` of that estimate, each tap by its share in `profile`, and scale each bin."""
        np.multiply(self._newest[0], errors[..., :1, :], self._work)
        for frame in range(1, STEP):
            self._work += np.multiply(self._newest[frame], errors[..., frame, None, :], self._more)
        self._parts *= profile[..., None]
        self.weights += self._work
        self.weights *= factors
