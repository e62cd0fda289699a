"""What the speech network sees: two views of the log bands, neither of which depends on gain."""

import numpy as np

from talkspurt.audio.spectra import BANDS
from talkspurt.maths.sliding import local_mean, local_sum
from talkspurt.support.arrays import Floats

STRIDE = 8  # frames; local means, and the network's slowest layers, advance by this much
_REACH = 11  # strides on each side of a local mean: 3 s in all
CONTEXT = 2 * _REACH * STRIDE  # frames on each side that a feature depends on
SILENCE = 1e-15  # band power; below this lies only the rounding error of digital silence
FLOOR = 3e-7  # of the local mean power: what is 65 dB down is not told apart from nothing
_LEVEL_KEPT = 0.25  # a little of a frame's level tells a near talker from a far one, and does not hide its shape
_USUAL = 0.02  # a typical band's power, as a share of the mean power; this centres the second view


def speech_features(bands: Floats) -> Floats:
    """(frames, BANDS) powers to (2, frames, BANDS), the last frame repeated up to a multiple of STRIDE.

    The first view is each band minus its mean over 3 s, the second each frame minus its mean over the bands,
    with a trace of its level against the 6 s around it.
    """
    if extra := -len(bands) % STRIDE:
        bands = np.concatenate([bands, bands[[-1] * extra]])
    strides = bands.reshape(-1, STRIDE, BANDS)
    power = local_mean(strides.mean(axis=(1, 2)), _REACH)
    sounding = power > SILENCE
    floor = np.where(sounding, FLOOR * power, 1).astype(np.float32)  # silence gets a level of 0

    views = np.empty((2, *strides.shape), np.float32)
    levels = np.log(np.add(strides, floor[:, None, None], out=views[1]), out=views[1])
    sums = np.full(STRIDE, 1 / STRIDE, np.float32) @ levels
    means = local_sum(sums, _REACH) * (sounding / np.maximum(local_sum(sounding, _REACH), 1))[:, None]
    np.subtract(levels, means.astype(np.float32)[:, None], out=views[0])

    around = np.log(np.where(sounding, _USUAL * local_mean(power, _REACH), 1), dtype=np.float32)
    overall = levels @ np.full(BANDS, (1 - _LEVEL_KEPT) / BANDS, np.float32)
    levels -= (overall + _LEVEL_KEPT * around[:, None])[..., None]
    return views.reshape(2, -1, BANDS)
