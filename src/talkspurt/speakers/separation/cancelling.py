"""The others' bleed on each talker's channels, estimated in long frames."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from talkspurt.maths.stft import power
from talkspurt.maths.wiener import wiener_step
from talkspurt.speakers.separation.cells import LONG, SILENCE, pooled, shifted, smoothed, spread
from talkspurt.speakers.separation.paths import LAGS, Path
from talkspurt.speakers.separation.survey import Talker
from talkspurt.support.arrays import Complexes, Flags, Floats, Integers

_STEPS = (2, 1, 1)  # Wiener steps in each round; between rounds the taps' part is estimated afresh
_MOST_AT_ONCE = 4  # talkers who are unmixed together; further ones are only subtracted
_SPARE = 2  # channels besides the talkers' own that help to unmix them
_SMOOTHING = 0.3  # weight of a cell's neighbours in its variance
_LOUDER = 1.25  # times a band's power, beyond which the subtraction is adding sound
_HOLE = 0.3  # share of the room tone from which its loss is made up for
_CELLS = 1 << 13  # that are unmixed at once, so that the work stays in the cache


class _Overlap(NamedTuple):
    """A `group` of talkers, the `frames` in which just they sound, and the `channels` that unmix them."""

    group: Integers
    frames: Integers
    channels: Integers


@dataclass(frozen=True)
class Canceller:
    """For one stretch of (channels, frames, bins) `spectra`, with their (channels, bins) room `tone`."""

    spectra: Complexes
    tone: Floats
    talkers: Sequence[Talker]
    paths: Sequence[Path]
    rng: Generator

    def bleed(self, shares: Floats, *, unmixed: bool) -> list[Complexes]:
        """For each talker's own channels, given the (talkers, frames) share of each frame in which they sound.

        Unless overlap is `unmixed`, a voice is taken to be all that its reference hears.
        """
        active = shares > 0
        voices = [self.spectra[each.reference] * own[:, None] for each, own in zip(self.talkers, active, strict=True)]
        found = [np.zeros((len(each.own), *self.spectra.shape[1:]), np.complex64) for each in self.talkers]
        if unmixed:
            self._unmix(voices, shares, found)
        for who, (path, voice) in enumerate(zip(self.paths, voices, strict=True)):
            frames = _reached(active[who])
            lagged = [shifted(voice, frames, lag) for lag in LAGS]
            for other, talker in enumerate(self.talkers):
                for row, channel in enumerate(talker.own):
                    if other != who and channel != self.talkers[who].reference and path.direct[channel].any():
                        found[other][row, frames] += _late(path, channel, lagged) + path.direct[channel] * lagged[0]
        if unmixed:
            for bleed, talker in zip(found, self.talkers, strict=True):
                for row, channel in zip(bleed, talker.own, strict=True):
                    frames = np.flatnonzero(row.any(axis=1))
                    row[frames] = self._harmless(row[frames], channel, frames)
        return found

    def _harmless(self, bleed: Complexes, channel: int, frames: Integers) -> Complexes:
        """Without what the channel plainly does not hold, as when a recorder has stopped, and without its room tone."""
        spectra, tone = self.spectra[channel, frames], self.tone[channel]
        heard, taken = pooled(power(spectra)), pooled(power(bleed))
        common = pooled((spectra * bleed.conj()).real)
        adding = heard - 2 * common + taken > _LOUDER * heard
        gains = np.where(adding, np.clip(common / (taken + np.float32(1e-30)), 0, 1), np.float32(1))
        left = heard - 2 * gains * common + gains**2 * taken
        heard, left = (smoothed(smoothed(each / pooled(tone), 0), 1) for each in (heard, left))
        missing = np.minimum(heard, 1) - left
        bleed *= spread(gains)
        holes = np.flatnonzero((missing > _HOLE).any(axis=1))
        bleed[holes] += LONG.noise(spread((missing * (missing > _HOLE))[holes]) * tone, self.rng)
        return bleed

    def _unmix(self, voices: list[Complexes], shares: Floats, found: list[Complexes]) -> None:
        """Replace the `voices` where they overlap, and add what their paths leave unexplained to `found`."""
        overlaps = [_Overlap(group, frames, self._channels(group)) for group, frames in self._overlaps(shares)]
        variances = [
            np.stack([power(voices[who][frames]) * shares[who, frames, None] + SILENCE for who in group])
            for group, frames, _ in overlaps
        ]
        for number, steps in enumerate(_STEPS):
            for overlap, own in zip(overlaps, variances, strict=True):
                group, frames, channels = overlap
                heard = self._heard(voices, shares > 0, overlap, tapped=number > 0)
                covariances = np.stack([self.paths[who].covariance(channels, number > 0) for who in group])
                for _ in range(steps):
                    images = _images(heard, covariances, own, self.tone[channels])
                if number == len(_STEPS) - 1:  # these images only fit the taps' part of the voices as they are
                    self._add_scatter(found, voices, images, overlap)
                    continue
                for who, image in zip(group, images, strict=True):
                    voices[who][frames] = image[channels == self.talkers[who].reference][0]

    def _overlaps(self, shares: Floats) -> list[tuple[Integers, Integers]]:
        """Each group of talkers who sound together and reach one another, with its frames."""
        ranks = np.argsort(np.argsort(-shares, axis=0, kind="stable"), axis=0)
        together, which = np.unique((shares > 0) & (ranks < _MOST_AT_ONCE), axis=1, return_inverse=True)
        references = [each.reference for each in self.talkers]
        reaches = np.array([path.strength[references].any(axis=1) for path in self.paths])
        groups = [(np.flatnonzero(each), np.flatnonzero(which == number)) for number, each in enumerate(together.T)]
        return [(group, frames) for group, frames in groups if reaches[np.ix_(group, group)].sum() > len(group)]

    def _channels(self, group: Integers) -> Integers:
        """The group's own channels, and a few that are near to all of them."""
        own = list(dict.fromkeys(channel for who in group for channel in self.talkers[who].own[:2].tolist()))
        own += [each for each in {self.talkers[who].reference for who in group} if each not in own]
        near = [self.paths[who].near.tolist() for who in group]
        spare = [each for each in near[0] if each not in own and all(each in others for others in near)]
        heard = [each for each in spare if all(self.paths[who].strength[each].any() for who in group)]
        return np.array(own + heard[:_SPARE])

    def _heard(self, voices: list[Complexes], active: Flags, overlap: _Overlap, tapped: bool) -> Complexes:
        """The channels without the talkers outside the group and, if `tapped`, without the group's taps."""
        group, frames, channels = overlap
        heard = self.spectra[np.ix_(channels, frames)]
        for who, (path, voice) in enumerate(zip(self.paths, voices, strict=True)):
            some = np.flatnonzero(np.isin(frames, _reached(active[who])))
            if len(some) and (tapped or who not in group):
                lagged = [shifted(voice, frames[some], lag) for lag in LAGS]
                for row, channel in enumerate(channels):
                    if channel != self.talkers[who].reference:
                        direct = 0 if who in group else path.direct[channel] * lagged[0]
                        heard[row, some] -= _late(path, channel, lagged) + direct
        return heard

    def _add_scatter(self, found: list[Complexes], voices: list[Complexes], images: Complexes, at: _Overlap) -> None:
        group, frames, channels = at
        for who, image in zip(group, images, strict=True):
            for other in group[group != who]:
                for row, place in zip(*np.nonzero(self.talkers[other].own[:, None] == channels), strict=True):
                    shared = channels[place] == self.talkers[who].reference  # which `bleed` leaves alone
                    direct = 0 if shared else self.paths[who].direct[channels[place]] * voices[who][frames]
                    found[other][row, frames] += image[place] - direct


def _reached(active: Flags) -> Integers:
    """The frames in which a voice arrives."""
    frames = np.unique(np.flatnonzero(active)[:, None] + LAGS)
    return frames[(frames >= 0) & (frames < len(active))]


def _late(path: Path, channel: int, lagged: list[Complexes]) -> Complexes:
    total: Complexes = path.taps[0, channel] * lagged[0]
    for tap, voice in zip(path.taps[1:, channel], lagged[1:], strict=True):
        total += tap * voice
    return total


def _images(heard: Complexes, covariances: Complexes, variances: Floats, tone: Floats) -> Complexes:
    """One Wiener step, which also updates the `variances`."""
    images = np.empty((len(variances), *heard.shape), np.complex64)
    step = max(_CELLS // heard.shape[2], 1)
    for first in range(0, heard.shape[1], step):
        some = np.s_[..., first : first + step, :]
        images[some], factors = wiener_step(heard[some], covariances, variances[some], tone)
        variances[some] *= factors
    variances[:] = smoothed(smoothed(variances, 1, _SMOOTHING), 2, _SMOOTHING) + SILENCE
    return images
