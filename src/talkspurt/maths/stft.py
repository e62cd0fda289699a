"""A short-time Fourier transform that can be undone exactly."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.random import Generator

from talkspurt.support.arrays import Complexes, Doubles, Floats, Integers

_ALL = slice(None)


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

    def frames(self, length: int) -> int:
        """How many cover so many samples."""
        return -(-length // self.hop) + self.overlap - 1

    def centres(self, frames: int) -> Doubles:
        """In samples."""
        return (np.arange(frames) + 1 - self.overlap / 2) * self.hop

    def forward(self, samples: np.ndarray, frames: Integers | slice = _ALL) -> Complexes:
        """The spectra of (..., samples), of all frames or only of some."""
        before, length = self.size - self.hop, samples.shape[-1]
        padded = np.zeros((*samples.shape[:-1], 2 * before + length + -length % self.hop), np.float32)
        padded[..., before : before + length] = samples
        return self.of_frames(sliding_window_view(padded, self.size, axis=-1)[..., :: self.hop, :][..., frames, :])

    def of_frames(self, frames: np.ndarray) -> Complexes:
        """The spectra of (..., size) samples."""
        # With the default norm NumPy would take float32 input through its slower float64 loop.
        return np.asarray(np.fft.rfft(frames * self._window, norm="ortho"), np.complex64)

    def inverse(self, spectra: Complexes, length: int, frames: Integers | slice = _ALL) -> Floats:
        """So many samples. If the spectra are only those of some `frames`, the others are silent."""
        windows = np.fft.irfft(spectra, self.size, norm="ortho")
        windows *= self._window / np.float32(self.overlap)
        count, leading = self.frames(length), spectra.shape[:-2]
        hops = np.zeros((*leading, count + self.overlap - 1, self.hop), np.float32)
        for part in range(self.overlap):
            hops[..., part : part + count, :][..., frames, :] += windows[..., part * self.hop : (part + 1) * self.hop]
        return hops.reshape(*leading, -1)[..., self.size - self.hop :][..., :length]

    def noise(self, powers: Floats, rng: Generator) -> Complexes:
        """Random spectra that `inverse` turns into noise with these powers. Adding up windows makes it Gaussian."""
        parts = rng.random((*powers.shape[:-1], 2 * powers.shape[-1]), np.float32) - np.float32(0.5)
        spectra = parts.view(np.complex64)
        spectra *= np.sqrt(powers * np.float32(6 * self.overlap))
        return spectra


def power(spectra: Complexes) -> Floats:
    found = np.abs(spectra)
    found *= found
    return found
