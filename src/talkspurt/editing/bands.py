"""What lies above a frequency, such as bat calls over a voice."""

import numpy as np

_TRANSITION = 0.1  # of the frequency: the band just below it in which the filter falls
_DEPTH_DB = 120.0  # by which all below that is turned down


class HighPass:
    """A Kaiser-windowed filter of linear phase, which leaves everything from `hertz` up as it is."""

    def __init__(self, hertz: float, rate: int) -> None:
        width, cutoff = _TRANSITION * hertz / rate, min((1 - _TRANSITION / 2) * hertz / rate, 0.5)
        self.reach = int((_DEPTH_DB - 8) / (2.285 * 2 * np.pi * width) / 2) + 1  # Kaiser's formula
        times = np.arange(-self.reach, self.reach + 1)
        low = 2 * cutoff * np.sinc(2 * cutoff * times) * np.kaiser(len(times), 0.1102 * (_DEPTH_DB - 8.7))
        self._taps = (times == 0) - low

    def __call__(self, samples: np.ndarray) -> np.ndarray:
        """The filtered (channels, samples), less `reach` at each end."""
        size = 1 << (samples.shape[1] - 1).bit_length()
        filtered = np.fft.irfft(np.fft.rfft(samples.astype(float), size) * np.fft.rfft(self._taps, size), size)
        return filtered[:, 2 * self.reach : samples.shape[1]]
