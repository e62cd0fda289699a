"""Chunks of live audio as band powers, with no delay.

A resampler would hold samples back, so the transform runs at the audio's own rate. Its window lasts as long as
the usual one, which puts its bins at the same frequencies.
"""

from collections.abc import Iterator

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from talkspurt.audio.raw import NAME
from talkspurt.audio.samples import checked_rate
from talkspurt.audio.spectra import HOP, MEL_FILTERS, RATE, WINDOW, hann
from talkspurt.support.arrays import Floats
from talkspurt.support.errors import TalkspurtError


class LiveSpectra:
    """Gives `frames` frames at a time. The last of them ends with the newest sample."""

    def __init__(self, sample_rate: float, frames: int) -> None:
        self._rate = checked_rate(sample_rate, NAME)
        size, self._hop = (round(samples * self._rate / RATE) for samples in (WINDOW, HOP))
        self._step = frames * HOP * self._rate / RATE  # samples, perhaps not whole
        self._length = size + (frames - 1) * self._hop
        self._window = hann(size)
        self._filters = MEL_FILTERS[: size // 2 + 1]
        self._buffer: Floats | None = None
        self._received = self._steps = 0
        self._missing = int(self._step)

    @property
    def seconds(self) -> float:
        return self._received / self._rate

    def push(self, samples: Floats) -> Iterator[Floats]:
        """The (frames, BANDS) powers that `samples` complete, averaged over their channels."""
        done, length = 0, samples.shape[-1]
        if not length:
            return
        buffer = self._started(samples) if self._buffer is None else self._buffer
        if samples.size != length * len(buffer):
            raise TalkspurtError(f"{NAME}: a chunk shaped {samples.shape} follows ones of {len(buffer)} channels")
        self._received += length
        while length - done >= self._missing:
            buffer[:, -self._missing :] = samples[..., done : done + self._missing]
            np.fft.rfft(self._frames * self._window, norm="forward", out=self._spectra)
            powers = np.square(np.abs(self._bins))
            bands = np.vecmat(powers if len(buffer) == 1 else powers.mean(axis=0), self._filters)  # `@` is slower here
            done += self._missing
            self._steps += 1
            self._missing = int((self._steps + 1) * self._step) - int(self._steps * self._step)
            buffer[:, : -self._missing] = buffer[:, self._missing :]
            yield bands
        if rest := length - done:
            buffer[:, -self._missing : rest - self._missing] = samples[..., done:]
            self._missing -= rest

    def _started(self, samples: Floats) -> Floats:
        """Before its start, the audio is taken to hold its first value, so that a DC offset makes no click."""
        self._buffer = np.repeat(np.atleast_2d(samples)[:, :1], self._length, axis=1)
        frames = sliding_window_view(self._buffer, len(self._window), axis=1)[:, :: self._hop]
        self._frames = frames[0] if len(frames) == 1 else frames
        self._spectra = np.empty((*self._frames.shape[:-1], len(self._window) // 2 + 1), np.complex64)
        self._bins = self._spectra[..., : len(self._filters)]
        return self._buffer
