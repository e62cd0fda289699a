"""Room tone: measuring it, and leaving only it where a talker is silent. All of this is at a track's own rate."""

from functools import cache

import numpy as np
from numpy.random import Generator

from talkspurt.audio.spectra import BARK_FILTERS, RATE
from talkspurt.maths.sliding import local_mean
from talkspurt.maths.stft import Stft, power
from talkspurt.speakers.separation.cells import SHORT, SILENCE, smoothed
from talkspurt.support.arrays import Doubles, Floats

_QUIETEST = 0.04  # share of a stretch that shows its room tone
_ABOVE = 2.0  # times the room tone's power, from which a cell holds something else
_TREBLE = 7300  # Hz, above which resampling to RATE keeps nothing whole


@cache
def transform_at(rate: int) -> Stft:
    """About as SHORT, in a size that is quick."""
    sizes = [twos * odd for odd in (1, 3, 5, 9) for twos in 2 ** np.arange(16)]
    return Stft(int(min(sizes, key=lambda size: abs(size - SHORT.hop * rate / RATE))), 2)


def quietest_times(bands: Floats) -> Doubles:
    """Seconds at which one channel's (short frames, bands) powers are lowest, though not digitally silent."""
    totals = bands.sum(axis=1)
    levels = local_mean(np.where(totals > SILENCE / 100, np.log(bands + SILENCE).mean(axis=1), np.inf), 3)
    lowest = np.argsort(levels)[: max(int(_QUIETEST * len(levels)), 1)]
    return np.asarray(SHORT.centres(len(levels))[lowest[np.isfinite(levels[lowest])]] / RATE)


def room_tone(samples: np.ndarray, times: Doubles, rate: int) -> Floats:
    """The (channels, bins) power of `transform_at(rate)` at these times; NaN if there are none."""
    stft = transform_at(rate)
    starts = (times * rate).astype(int) - stft.hop
    starts = starts[(starts >= 0) & (starts + stft.size <= samples.shape[1])]
    if not len(starts):
        return np.full((len(samples), stft.hop + 1), np.nan, np.float32)
    return np.asarray(power(stft.of_frames(samples[:, starts[:, None] + np.arange(stft.size)])).mean(axis=1))


def settle(samples: np.ndarray, rate: int, tone: Floats, depths: Floats, rng: Generator) -> None:
    """Bring (channels, samples) down to their room `tone`, as far as the (short frames, bands and treble) `depths` say.

    Cells near the room tone stay as they are, and noise of its spectrum makes up for what the others lose of it.
    """
    stft, to_bins = transform_at(rate), _bands_to_bins(rate)
    places = stft.centres(stft.frames(samples.shape[1])) / rate * RATE / SHORT.hop
    depths = depths.take(np.rint(places).astype(int), axis=0, mode="clip") * to_bins.any(axis=1)
    frames = np.flatnonzero(depths.any(axis=1))
    depths = depths[frames] @ to_bins
    for channel, floor in zip(samples, tone, strict=True):
        spectra = stft.forward(channel, frames)
        gains = floor * np.float32(_ABOVE) / (smoothed(smoothed(power(spectra), 0), 1) + np.float32(1e-30))
        np.minimum(gains, 1, out=gains)
        losses = depths * (1 - gains * gains)
        change = stft.noise(losses * (2 - losses) * floor, rng)
        change -= spectra * losses
        channel += stft.inverse(change, len(channel), frames)


@cache
def _bands_to_bins(rate: int) -> Floats:
    """(critical bands and treble, bins) weights that go straight from the middle of one band to the next."""
    stft = transform_at(rate)
    middles = np.fft.rfftfreq(SHORT.size, 1 / RATE) @ BARK_FILTERS[:, :-1]
    hertz = np.fft.rfftfreq(stft.size, 1 / rate)
    weights = np.zeros((len(middles) + 2, len(hertz)), np.float32)
    weights[:-2] = [np.interp(hertz, middles, each) for each in np.eye(len(middles))]
    if rate > RATE:
        weights *= hertz <= _TREBLE
        weights[-1] = hertz > _TREBLE
    return weights
