"""The others' bleed on each talker's channels, estimated in long frames."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from talkspurt.maths.stft import power
from talkspurt.maths.wiener import wiener_step
from talkspurt.speakers.separation.cells import SILENCE, pooled, shifted, smoothed
from talkspurt.speakers.separation.paths import LAGS, Path
from talkspurt.speakers.separation.survey import Talker
from talkspurt.support.arrays import Complexes, Flags, Floats, Integers

_STEPS = (2, 1, 1)  # Wiener steps in each round; between rounds the taps' part is estimated afresh
_DISTRUST = (1.0, 0.1)  # times the loop gain: the share of the taps' power that the later rounds take to be left
_MOST_AT_ONCE = 4  # talkers who are unmixed together; further ones are only subtracted
_SPARE = 2  # channels besides the talkers' own that help to unmix them
_SMOOTHING = 0.3  # weight of a cell's neighbours in its variance
_TRAVELS = 0.4  # share of its expected bleed that a sound must have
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
        return found

    def travels(self, who: int, bleed: Complexes, flags: Flags) -> Flags:
        """Those of the flagged frames whose sound, less the `bleed`, reaches other channels as the talker's voice does.

        A breath or a knock on their own microphone does not.
        """
        frames, talker, path = np.flatnonzero(flags), self.talkers[who], self.paths[who]
        own = self.spectra[talker.reference, frames] - bleed[talker.own == talker.reference][0, frames]
        others = np.setdiff1d(talker.near, talker.own)
        heard, expected = self.spectra[np.ix_(others, frames)], path.direct[others, None] * own
        weights = 1 / (pooled(power(heard) + power(expected)) + SILENCE)
        shortfall = np.zeros(len(flags), np.float32)
        shortfall[frames] = (pooled(((expected * _TRAVELS - heard) * expected.conj()).real) * weights).sum(axis=(0, 2))
        return flags & (smoothed(shortfall, 0) <= 0)

    def _unmix(self, voices: list[Complexes], shares: Floats, found: list[Complexes]) -> None:
        """Replace the `voices` where they overlap, and add what their paths leave unexplained to `found`."""
        overlaps = [_Overlap(group, frames, self._channels(group, frames)) for group, frames in self._overlaps(shares)]
        variances = [
            np.stack([power(voices[who][frames]) * shares[who, frames, None] + SILENCE for who in group])
            for group, frames, _ in overlaps
        ]
        for number, steps in enumerate(_STEPS):
            for overlap, own in zip(overlaps, variances, strict=True):
                group, frames, channels = overlap
                heard = self._heard(voices, shares > 0, overlap, tapped=number > 0)
                late = np.minimum(_DISTRUST[number - 1] * self._loop_gain(group), 1) if number else 1.0
                covariances = np.stack([self.paths[who].covariance(channels, late) for who in group])
                for _ in range(steps):
                    images = _images(heard, covariances, own, self.tone[channels])
                if number == len(_STEPS) - 1:  # these images only fit the taps' part of the voices as they are
                    self._add_scatter(found, voices, images, overlap)
                    continue
                for who, image in zip(group, images, strict=True):
                    voices[who][frames] = image[channels == self.talkers[who].reference][0]

    def _loop_gain(self, group: Integers) -> Floats:
        """In each bin, the power with which an error in one voice returns to it through the taps and another voice.

        Where that is large, subtracting the taps' part cannot be trusted, and the rounds would diverge.
        """
        references = [self.talkers[who].reference for who in group]
        late = np.stack([power(self.paths[who].taps[:, references]).sum(axis=0) for who in group])
        whole = late + np.stack([power(self.paths[who].direct[references]) for who in group])
        return np.asarray((late * whole.swapaxes(0, 1)).sum(axis=1).max(axis=0))

    def _overlaps(self, shares: Floats) -> list[tuple[Integers, Integers]]:
        """Each group of talkers who sound together and reach one another, with its frames."""
        ranks = np.argsort(np.argsort(-shares, axis=0, kind="stable"), axis=0)
        together, which = np.unique((shares > 0) & (ranks < _MOST_AT_ONCE), axis=1, return_inverse=True)
        references = [each.reference for each in self.talkers]
        reaches = np.array([path.strength[references].any(axis=1) for path in self.paths])
        groups = [(np.flatnonzero(each), np.flatnonzero(which == number)) for number, each in enumerate(together.T)]
        return [(group, frames) for group, frames in groups if reaches[np.ix_(group, group)].sum() > len(group)]

    def _channels(self, group: Integers, frames: Integers) -> Integers:
        """The group's own channels, and a few that are near to all of them and have no gap in these frames."""
        own = list(dict.fromkeys(channel for who in group for channel in self.talkers[who].own[:2].tolist()))
        own += [each for each in {self.talkers[who].reference for who in group} if each not in own]
        near = [self.paths[who].near.tolist() for who in group]
        spare = [each for each in near[0] if each not in own and all(each in others for others in near)]
        heard = [each for each in spare if all(self.paths[who].strength[each].any() for who in group)]
        whole = [each for each in heard if self.spectra[each, frames].any(axis=1).all()]
        return np.array(own + whole[:_SPARE])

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
