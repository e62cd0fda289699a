"""A short-time Fourier transform that can be undone exactly."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from talkspurt.support.arrays import Complexes, Floats


@dataclass(frozen=True)
class Stft:
    """Windows of `overlap` hops. Frame t is centred on sample (t + 1 - overlap / 2) * hop.

    Spectra are (..., frames, bins), and white noise has the same power in them as in its samples.
    """

    hop: int
    overlap: int

    @property
    def size(self) -> int:
        return self.hop * self.overlap

    @cached_property
    def _window(self) -> Floats:
        sine = np.sin(np.pi * (np.arange(self.size) + 0.5) / self.size)
        window = sine if self.overlap == 2 else sine**2
        return np.asarray(window / np.sqrt(np.mean(window**2)), np.float32)

    def centres(self, frames: int) -> np.ndarray:
        """In samples."""
        return (np.arange(frames) + 1 - self.overlap / 2) * self.hop

    def forward(self, samples: np.ndarray) -> Complexes:
        before, length = self.size - self.hop, samples.shape[-1]
        padded = np.zeros((*samples.shape[:-1], 2 * before + length + -length % self.hop), np.float32)
        padded[..., before : before + length] = samples
        frames = sliding_window_view(padded, self.size, axis=-1)[..., :: self.hop, :]
        return np.asarray(np.fft.rfft(frames * self._window, norm="ortho"), np.complex64)

    def inverse(self, spectra: Complexes, length: int) -> Floats:
        frames = np.fft.irfft(spectra, self.size, norm="ortho")
        frames *= self._window / np.float32(self.overlap)
        parts = frames.reshape(*frames.shape[:-1], self.overlap, self.hop)
        hops = parts.shape[-3] - self.overlap + 1
        summed = parts[..., self.overlap - 1 :, 0, :].copy()
        for part in range(1, self.overlap):
            summed += parts[..., self.overlap - 1 - part :, part, :][..., :hops, :]
        return np.asarray(summed.reshape(*summed.shape[:-2], -1)[..., :length], np.float32)


def power(spectra: Complexes) -> Floats:
    found = np.abs(spectra)
    found *= found
    return found
