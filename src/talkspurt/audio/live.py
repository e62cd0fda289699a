"""Chunks of live audio as frames and spectra, with no delay.

A resampler would hold samples back, so the transform runs at the audio's own rate. Its window lasts as long as
the usual one, which puts its bins at the same frequencies.
"""

from collections.abc import Iterable, Iterator

import numpy as np

from talkspurt.audio.raw import NAME
from talkspurt.audio.samples import checked_rate
from talkspurt.audio.spectra import HOP, RATE, WINDOW, hann
from talkspurt.support.arrays import Complexes, Floats

BINS = WINDOW // 2 + 1  # up to RATE / 2
_FLOATS, _COMPLEXES = np.dtype(np.float32), np.dtype(np.complex64)


class LiveFrames:
    """Cuts chunks of any length into steps of `frames` frames, the last of which ends with the step's newest sample.

    A step comes as its span: the (channels, samples) that its frames cover. `Decoder` keeps the channels the same.
    """

    def __init__(self, sample_rate: float, frames: int) -> None:
        self.rate = checked_rate(sample_rate, NAME)
        size, hop = (round(samples * self.rate / RATE) for samples in (WINDOW, HOP))
        self._window = np.tile(hann(size), (frames, 1))
        self._step = frames * HOP * self.rate / RATE  # samples, perhaps not whole
        self._length = size + (frames - 1) * hop  # of a span
        self._strides = (4 * self._length, 4 * hop, 4)  # bytes between channels, frames and samples
        self._span: Floats = np.empty((0, 0), np.float32)  # the one being filled
        self._before = self._span  # that of the last step; the two change places, so that little is copied
        self._received = self._steps = self._stepped = 0  # samples, steps, and the samples in those steps
        self._missing = 0  # samples that the span lacks

    @property
    def seconds(self) -> float:
        return self._received / self.rate

    def push(self, samples: Floats) -> Iterable[Floats]:
        """The span of each step that (samples,) or (channels, samples) complete. Use each before taking the next."""
        length = samples.shape[-1]
        if not length:
            return ()
        missing = self._missing or self._begin_step(samples)
        if length > missing:
            return self._in_pieces(samples)
        self._span[:, -missing : length - missing or None] = samples
        self._received += length
        self._missing = missing - length
        return () if self._missing else (self._span,)

    def newest(self) -> Floats | None:
        """The span that ends with the newest sample, unless the last step did."""
        if not self._missing:
            return None
        taken = self._received - self._stepped
        return np.concatenate([self._before[:, taken:], self._span[:, -self._missing - taken : -self._missing]], axis=1)

    def spectra(self, span: Floats) -> Complexes:
        """(channels, frames, bins) up to RATE / 2, so at lower rates there are fewer than BINS."""
        frames, size = self._window.shape
        windowed = np.ndarray((len(span), frames, size), _FLOATS, span, 0, self._strides) * self._window
        spectra = np.empty((len(span), frames, size // 2 + 1), _COMPLEXES)
        # With the default norm NumPy scales by an integer 1, which sends float32 input down its float64 loop.
        np.fft.rfft(windowed, None, -1, "forward", spectra)
        return spectra if size <= WINDOW else spectra[..., :BINS]

    def _in_pieces(self, samples: Floats) -> Iterator[Floats]:
        while samples.shape[-1]:
            missing = self._missing or self._begin_step(samples)
            yield from self.push(samples[..., :missing])
            samples = samples[..., missing:]

    def _begin_step(self, samples: Floats) -> int:
        """How many samples it needs. Before its start, audio holds its first value, so a DC offset makes no click."""
        if not self._steps:
            self._span = np.repeat(np.atleast_2d(samples)[:, :1], self._length, axis=1)
            self._before = self._span.copy()
        self._steps, self._stepped = self._steps + 1, self._received
        self._missing = missing = int(self._steps * self._step) - self._received
        self._span, self._before = self._before, self._span
        self._span[:, :-missing] = self._before[:, missing:]
        return missing
