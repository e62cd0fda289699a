"""How a talker's voice reaches the other channels, learnt from where they speak alone."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from talkspurt.maths.stft import power
from talkspurt.speakers.separation.cells import LONG, SILENCE, critical, pooled, shifted, smoothed, spread
from talkspurt.speakers.separation.survey import Talker
from talkspurt.support.arrays import Complexes, Flags, Floats, Integers

LAGS = (0, -1, 1, 2, 3)  # long frames by which a path's taps are late; their own microphone also hears the room
_OUTLIER = 2.0  # times a channel's usual power, from which something else is sounding there
_LEAST_FRAMES = 4
_RIDGE = 1e-3  # of the taps other than the first, relative to the voice's power
_FEW = 2.0  # frames; the ridge and the scatter grow by the square of this over the number of frames
_FITTED = 8.0  # frames that the taps use up, so that the scatter in the learnt frames is less than in others
_KEPT = 0.2  # the least of the scatter that is the voice's, when the room tone is taken out of it
_VOICED = 0.5  # the voice's share of a bin, below which its path would be that of a hum or the like
_SPEECH_BINS = slice(LONG.size // 128, LONG.size // 4)  # 125 to 4000 Hz
_APART = 4  # bins that share no signal, but much of a path
_COHERENT = 5.0  # times the root of their number that the steps in phase add up to; chance gives about 1.3
_FAINTEST = 1e-6  # power of a path below which nobody would hear it
_AT_ONCE = 512  # bins, so that the work stays in the cache


class Solo(NamedTuple):
    """Weighted sums over a talker's solo frames, of products of their lagged reference with the channels."""

    lags: Complexes  # (bins, lags, lags)
    crossed: Complexes  # (bins, channels, lags)
    near: Complexes  # (bins, near channels, near channels)
    powers: Floats  # (bins, channels), above the room tone
    frames: float
    running: Flags  # the channels that were recorded in all of them


def added(solos: Iterable[Solo | None], running: Flags) -> Solo | None:
    """The sum of those that have all `running` channels or, if that is too little, of all."""
    known = [solo for solo in solos if solo]
    whole = [solo for solo in known if solo.running[running].all()]
    if not (known := whole if sum(solo.frames for solo in whole) >= 2 * _LEAST_FRAMES else known):
        return None
    *sums, flags = zip(*known, strict=True)
    return Solo._make([*(sum(parts[1:], parts[0]) for parts in sums), np.all(flags, axis=0)])


def faded(solo: Solo, share: float) -> Solo:
    return Solo._make([*(part * share for part in solo[:-1]), solo.running])


def solo_sums(spectra: Complexes, tone: Floats, running: Flags, frames: Integers, talker: Talker) -> Solo | None:
    """From (channels, frames, bins) spectra and their (channels, bins) room tone."""
    if not len(frames):
        return None
    heard = spectra[:, frames]
    powers = power(heard)
    weights = _weights(powers, tone, talker.reference)
    own = [heard[talker.reference], *(shifted(spectra[talker.reference], frames, lag) for lag in LAGS[1:])]
    roots, taps, bins = np.sqrt(weights), len(LAGS), spectra.shape[2]
    products = np.empty((bins, taps + len(heard), taps), np.complex64)
    near = np.empty((bins, len(talker.near), len(talker.near)), np.complex64)
    for first in range(0, bins, _AT_ONCE):
        some = slice(first, first + _AT_ONCE)
        rows = np.stack([row[:, some] * roots[:, some] for row in (*own, *heard)]).transpose(2, 0, 1).copy()
        mirrored = rows.conj().swapaxes(1, 2)
        products[some] = rows @ mirrored[..., :taps]
        near[some] = rows[:, taps + talker.near] @ mirrored[..., taps + talker.near]
    above = np.einsum("ctb,tb->bc", powers, weights) - (tone * weights.sum(axis=0)).T
    return Solo(products[:, :taps], products[:, taps:], near, above, float(len(frames)), running)


def _weights(powers: Floats, tone: Floats, reference: int) -> Floats:
    """For each cell. The loudest must not outweigh all others, and none counts in which another sound shows."""
    bands, floors = pooled(powers), pooled(tone)[:, None]
    voice = bands[reference] + SILENCE
    usual = _weighted_median(np.maximum(bands - floors, 0) / voice, np.sqrt(voice))
    excess = (bands / (usual * smoothed(voice, 0) + floors)).max(axis=0)
    cells = smoothed(smoothed(powers[reference], 0, 0.7), 1, 0.5) + SILENCE
    return spread(np.square(_OUTLIER / np.maximum(excess, _OUTLIER))) / (1 + cells / cells.mean(axis=0))


def _weighted_median(values: Floats, weights: Floats) -> Floats:
    """Over the frames of (channels, frames, bands) values with (frames, bands) weights."""
    order = np.argsort(values, axis=1)
    sums = np.cumsum(np.take_along_axis(weights[None], order, axis=1), axis=1)
    middle = (sums < sums[:, -1:] / 2).sum(axis=1, keepdims=True)
    return np.take_along_axis(values, np.take_along_axis(order, middle, axis=1), axis=1)


@dataclass(frozen=True)
class Path:
    """A voice on each channel, relative to its reference: `direct` times the same frame, and `taps` times the LAGS.

    What `direct` leaves unexplained is `scatter[0]`, and what all of it leaves is `scatter[1]`. They are kept as
    covariances among the talker's `near` channels, and as `variances` for all. All arrays end in bins.
    """

    direct: Complexes  # (channels, bins)
    taps: Complexes  # (lags, channels, bins)
    scatter: Complexes  # (2, near, near, bins)
    variances: Floats  # (2, channels, bins)
    strength: Floats  # (channels, critical bands): the whole power
    near: Integers

    def covariance(self, channels: Integers, late: Floats | float) -> Complexes:
        """(channels, channels, bins) of the voice, with a `late` share of the power of its `taps` still in it."""
        found = self.direct[channels, None] * self.direct[None, channels].conj()
        places, among = np.nonzero(channels[:, None] == self.near)
        whole, tapped = self.scatter[:, among[:, None], among]
        found[np.ix_(places, places)] += whole + (1 - late) * (tapped - whole)
        whole, tapped = self.variances[:, channels]
        found[range(len(channels)), range(len(channels))] += whole + (1 - late) * (tapped - whole)
        return found


def learnt_path(solo: Solo | None, talker: Talker, channels: int) -> Path:
    """The least-squares path. It reaches no channel on which it might be chance."""
    near, reference = talker.near, talker.reference
    if solo is None or solo.frames < _LEAST_FRAMES:
        return _nowhere(talker, channels, LONG.size // 2 + 1)
    voice = solo.lags[:, :1, :1].real + SILENCE
    lags, crossed, joint = solo.lags / voice, solo.crossed / voice, solo.near / voice
    powers = np.maximum(solo.powers / voice[:, 0], 0)
    voiced = powers[:, [reference]] > _VOICED
    reached = voiced & _coherent(crossed[..., 0] * voiced) & solo.running
    reached[:, [reference, *talker.spared]] = False

    doubt = (_FEW / solo.frames) ** 2
    ridge = np.diag(np.where(LAGS, _RIDGE + doubt, 1e-6)).astype(np.float32)
    filters = _mirrored(np.linalg.solve(lags + ridge, _mirrored(crossed))) * reached[..., None]
    direct = crossed[..., 0] * reached
    missed = 2 * crossed - filters @ lags  # so that a filter leaves the covariance less missed @ filtersᴴ
    explained = missed[:, near] @ _mirrored(filters[:, near])
    scatter = np.stack([joint - _outer(direct[:, near]), joint - (explained + _mirrored(explained)) / 2])
    tone = joint.diagonal(axis1=1, axis2=2).real - powers[:, near]
    above = np.clip(1 - tone / (np.abs(scatter.diagonal(axis1=2, axis2=3)) + np.float32(1e-20)), _KEPT, 1)
    scatter *= _outer(np.sqrt(above) * reached[:, near])
    left = np.stack([powers - power(direct), powers - (missed * filters.conj()).real.sum(axis=2)])
    variances = np.maximum(left, 0) * reached
    scatter[1] *= 1 + _FITTED / solo.frames
    variances[..., near] = 0
    variances += (doubt + 1e-5) * np.maximum(powers, power(direct)) * reached

    filters[..., 0] -= direct
    direct[:, reference] = 1
    strength = critical((solo.powers * reached).T).clip(0) / critical(voice[:, 0, 0])
    strength[reference] = 1
    parts = direct.T, filters.T, np.moveaxis(scatter, 1, -1), variances.swapaxes(1, 2), strength
    return Path(*(np.ascontiguousarray(part) for part in parts), near)  # type: ignore[call-arg]


def _nowhere(talker: Talker, channels: int, bins: int) -> Path:
    direct = np.zeros((channels, bins), np.complex64)
    direct[talker.reference] = 1
    taps, scatter = np.zeros((len(LAGS), channels, bins), np.complex64), np.zeros((2, 0, 0, bins), np.complex64)
    variances = np.zeros((2, channels, bins), np.float32)
    return Path(direct, taps, scatter, variances, critical(power(direct)), talker.near[:0])


def _coherent(direct: Complexes) -> Flags:
    """For each channel: whether its phase against the reference carries over to bins that share no signal."""
    direct = direct[_SPEECH_BINS]
    phases = direct / (np.abs(direct) + np.float32(1e-20))
    steps = phases[_APART:] * phases[:-_APART].conj()
    beyond_chance = np.abs(steps.sum(axis=0)) > _COHERENT * np.sqrt(np.abs(steps).sum(axis=0))
    return np.asarray(beyond_chance & (power(direct).mean(axis=0) > _FAINTEST))


def _mirrored(matrices: np.ndarray) -> Complexes:
    return matrices.conj().swapaxes(-1, -2)


def _outer(vectors: np.ndarray) -> np.ndarray:
    return np.asarray(vectors[..., :, None] * vectors[..., None, :].conj())
