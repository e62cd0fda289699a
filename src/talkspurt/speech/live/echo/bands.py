"""The bins and bands in which an echo is followed."""

import numpy as np

from talkspurt.audio.spectra import FIRST_BIN, RATE, WINDOW
from talkspurt.speech.live.network import STEP
from talkspurt.support.arrays import Floats

BINS, BANDS = 120, 32  # up to 3.8 kHz, which every telephone line has
USED_BINS = slice(FIRST_BIN, FIRST_BIN + BINS)
HERTZ = np.fft.rfftfreq(WINDOW, 1 / RATE)[USED_BINS].astype(np.float32)


def _triangles() -> Floats:
    """(BANDS, BINS), evenly spaced in mel. They add up to one in each bin."""
    mel = np.log1p(HERTZ / 700)
    centres, spacing = np.linspace(mel[0], mel[-1], BANDS, retstep=True)
    return np.asarray(np.maximum(0, 1 - np.abs(mel - centres[:, None]) / spacing), np.float32)


TO_BINS = _triangles()
_TO_BANDS = np.ascontiguousarray((TO_BINS / TO_BINS.sum(axis=1, keepdims=True)).T)
_MEAN = np.full((1, STEP), 1 / STEP, np.float32)


def banded(values: Floats) -> Floats:
    """(..., BINS) to the mean in each band."""
    return (values.reshape(-1, BINS) @ _TO_BANDS).reshape(*values.shape[:-1], BANDS)


def step_mean(values: Floats) -> Floats:
    """(..., STEP, any) to (..., 1, any)."""
    return _MEAN @ values
