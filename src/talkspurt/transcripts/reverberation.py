"""Less of the room in one talker's voice, by weighted prediction error (Nakatani and others, 2010).

In each bin, what earlier frames predict of a frame is its late reverberation. The prediction is a least-squares fit
with each frame weighted by the inverse of the power that is left in it, so that speech itself is not predicted.
"""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from talkspurt.maths.stft import Stft, power
from talkspurt.support.arrays import Complexes, Floats

_STFT = Stft(512, 2)  # a frame every 32 ms
_DELAY = 2  # frames; nearer ones share samples with the frame
_TAPS = 20  # frames, which cover a usual room's reverberation
_FRAMES_PER_TAP = 20  # with fewer, the fit would learn the speech by heart and cancel it
_ROUNDS = 2
_FLOOR = 1e-3  # of a bin's mean power; quieter frames hold only noise, and get no more weight
_RIDGE = 1e-4  # of the taps' mean power
_BINS = 64  # at once, to save memory


def dereverberated(samples: Floats) -> Floats:
    """One channel at RATE, from one talker in one place. Digital silence stays."""
    spectra = _STFT.forward(samples).T
    if not (taps := min(_TAPS, spectra.shape[1] // _FRAMES_PER_TAP)):
        return samples
    parts = [_unpredicted(spectra[first : first + _BINS], taps) for first in range(0, len(spectra), _BINS)]
    return _STFT.inverse(np.concatenate(parts).T, len(samples))


def _unpredicted(spectra: Complexes, taps: int) -> Complexes:
    """What is left of (bins, frames)."""
    sounding, left = spectra != 0, spectra
    earlier = sliding_window_view(np.pad(spectra, ((0, 0), (_DELAY + taps - 1, 0))), taps, axis=1)
    earlier = earlier[:, : spectra.shape[1]].copy()
    for _ in range(_ROUNDS):
        powers = power(left)
        weights = sounding / np.maximum(powers, _FLOOR * powers.mean(axis=1, keepdims=True) + np.float32(1e-20))
        weighted = (earlier.conj() * weights[..., None]).transpose(0, 2, 1)
        products = weighted @ earlier
        ridge = (_RIDGE * np.trace(products, axis1=1, axis2=2).real / taps + 1e-20)[:, None, None] * np.eye(taps)
        filters = np.linalg.solve(products + ridge, weighted @ spectra[..., None]).astype(np.complex64)
        left = spectra - (earlier @ filters)[..., 0] * sounding
    return left
