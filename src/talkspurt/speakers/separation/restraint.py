"""The estimated bleed, held against what a channel really holds before it is subtracted."""

import numpy as np
from numpy.random import Generator

from talkspurt.maths.stft import power
from talkspurt.speakers.separation.cells import LONG, SILENCE, pooled, smoothed, spread
from talkspurt.support.arrays import Complexes, Floats

_MISFIT = 0.3  # share of the bleed's power by which a band may be off whatever the gain
_SURE = 1.5  # a frame's gain moves only once its squared error times its evidence exceeds this
_LOUDER = 1.25  # times a band's power, beyond which the subtraction is adding sound
_HOLE = 0.3  # share of the room tone from which its loss is made up for


def restrain(bleed: Complexes, spectra: Complexes, tone: Floats, rng: Generator) -> None:
    """Make one channel's (long frames, bins) `bleed` follow its gain, add no sound, and spare its room tone."""
    frames = np.flatnonzero(bleed.any(axis=1))
    some, spectra = bleed[frames], spectra[frames]
    heard, taken, common = pooled(power(spectra)), pooled(power(some)), pooled((spectra * some.conj()).real)

    def left(gains: Floats | int) -> Floats:
        return heard - 2 * gains * common + gains * gains * taken

    gains = _frame_gains(taken, common, np.maximum(left(1), SILENCE))
    least_squares = np.clip(common / (taken + np.float32(1e-30)), 0, 1)
    gains = np.where(left(gains) > _LOUDER * heard, least_squares, gains)
    some *= spread(gains)

    before, after = (smoothed(smoothed(each / pooled(tone), 0), 1) for each in (heard, left(gains)))
    missing = np.minimum(before, 1) - after
    missing *= missing > _HOLE
    holes = np.flatnonzero(missing.any(axis=1))
    some[holes] += LONG.noise(spread(missing[holes]) * tone, rng)
    bleed[frames] = some


def _frame_gains(taken: Floats, common: Floats, left: Floats) -> Floats:
    """By weighted least squares over each frame's bands. Automatic gain turns the bleed down with the voice.

    They never exceed one: a Wiener estimate resembles the whole track, so more of it would always seem to fit.
    """
    weights = 1 / (left + _MISFIT * taken)
    evidence = (taken * weights).sum(axis=1, keepdims=True) + np.float32(1e-12)
    errors = (common * weights).sum(axis=1, keepdims=True) / evidence - 1
    trust = np.maximum(1 - _SURE / (evidence * errors**2 + np.float32(1e-12)), 0)
    return np.asarray(np.clip(1 + trust * errors, 0, 1))
