"""One window of the talkers' tracks as band levels, before and after the others' voices are roughly cancelled."""

from typing import NamedTuple

import numpy as np

from talkspurt.audio.spectra import BANDS, FRAME_STEP, HOP, band_powers, stream_spectra
from talkspurt.maths.stft import Stft, power
from talkspurt.speech.mixtures import span_mask
from talkspurt.support.arrays import Complexes, Doubles, Flags, Floats, Integers

STEP = 2 * FRAME_STEP  # seconds
STEP_SAMPLES = 2 * HOP

_LONG = Stft(6144, 2)  # 768 ms windows hold most of a room's response, so one factor a bin predicts the bleed
_BINS = _LONG.size // 4  # up to 4 kHz; above that, a turn of the head undoes the prediction
_BAND = 48  # bins that share a weight in the fit: 62.5 Hz
_PREDICTORS = 3  # tracks; seldom do more people speak in one window
_RIDGE = 0.003  # share of a predictor's power that is taken to be noise
_QUIET = 0.01  # of a band's mean power; fainter cells get no more weight for it
_FAINTEST = np.float32(1e-20)  # power
_UNHEARD = np.float32(1e-3)  # of a cell's power; a fainter prediction matches it only by chance
_NOT_ALONE = 0.05  # weight of overlapped speech in a voice's usual level, for someone who is never alone
_SILENT = 1e-6  # and of all other time, for someone whose labels are too short to cover a step


class Levels(NamedTuple):
    """`cells` is (4, tracks, steps, bands) half floats, and `speaking` is (tracks, steps).

    The four are the natural logs of the power that is heard, of the predicted bleed and of what that leaves; and the
    correlation of the first two, which automatic gain does not change.
    """

    cells: np.ndarray
    speaking: Flags

    def voice_sums(self) -> tuple[Doubles, Doubles]:
        """Each talker's (talkers, tracks, bands) amplitudes, summed over their speech, and the sums' weights."""
        alone = self.speaking.sum(axis=0) == 1
        weights = np.select([self.speaking & alone, self.speaking], [1, _NOT_ALONE], _SILENT).astype(np.float32)
        amplitudes = weights @ np.exp(self.cells[0].astype(np.float32) / 2)
        return amplitudes.swapaxes(0, 1).astype(float), weights.sum(axis=1, dtype=float)


def on_steps(spans: Doubles, first: int, count: int) -> Flags:
    """Which of `count` steps from the `first` lie in the (spans, 2) seconds."""
    edges = np.floor(spans / STEP + 0.25).astype(int) - first  # no edge of a frame is a tie
    return span_mask(edges[(edges[:, 1] > 0) & (edges[:, 0] < count)], count)


def measure(samples: Floats, speaking: Flags) -> Levels:
    """From (tracks, samples), and the (tracks, steps) in which each track's talker is known to speak."""
    spectra = _LONG.forward(samples)[..., :_BINS]
    hops = np.pad(speaking, ((0, 0), (0, -speaking.shape[1] % (_LONG.hop // STEP_SAMPLES))))
    hops = np.pad(hops.reshape(len(samples), -1, _LONG.hop // STEP_SAMPLES).any(axis=2), ((0, 0), (1, 1)))
    in_frame = hops[:, 1:] | hops[:, :-1]

    cells = np.empty((4, *speaking.shape, BANDS), np.float16)
    for track, own in enumerate(in_frame):
        theirs = in_frame & ~own
        busiest = np.argsort(-theirs.sum(axis=1), kind="stable")[:_PREDICTORS]
        bleed = np.zeros_like(samples[track])
        if len(predictors := busiest[theirs[busiest].any(axis=1)]):
            fitted = predicted(spectra[track], spectra[predictors], np.flatnonzero(theirs.any(axis=0)))
            bleed = _LONG.inverse(fitted, len(bleed))
        cells[:, track] = _compared(samples[track], bleed)
    return Levels(cells, speaking)


def predicted(target: Complexes, predictors: Complexes, frames: Integers) -> Complexes:
    """The (frames, bins) `target` as a mix of the `predictors`, fitted to `frames` by weighted least squares.

    Loud cells count for less, so that a laugh which no label marks does not bend the fit.
    """
    wanted, given = target[frames].T, np.ascontiguousarray(predictors[:, frames].transpose(2, 0, 1))
    powers = power(wanted).reshape(-1, _BAND, len(frames)).mean(axis=1)
    weights = 1 / (powers + np.float32(_QUIET) * powers.mean(axis=1, keepdims=True) + _FAINTEST)
    weighted = given.conj() * weights.repeat(_BAND, axis=0)[:, None]
    products = (weighted @ given.swapaxes(1, 2)).astype(complex)
    products += np.eye(len(predictors)) * (_RIDGE * products + _FAINTEST)
    factors = np.linalg.solve(products, weighted @ wanted[..., None])[..., 0].astype(np.complex64)
    return np.asarray((factors.T[:, None] * predictors).sum(axis=0))


def _compared(heard: Floats, bleed: Floats) -> Floats:
    """One track's part of `Levels.cells`."""
    spectra = stream_spectra([np.stack([heard, bleed])])
    powers = np.hstack([band_powers(np.stack([whole, part, whole - part])) for whole, part in spectra])
    powers = powers[:, ::2] + powers[:, 1::2] + _FAINTEST
    whole, part, rest = powers
    match = (whole + part - rest) / (2 * np.sqrt(whole) * np.sqrt(part + _UNHEARD * whole))
    return np.concatenate([np.log(powers), match[None]])
