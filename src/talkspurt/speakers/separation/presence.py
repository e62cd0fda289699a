"""Whether a talker's track holds a sound of its own, such as a laugh, or only what cancelling left of the others."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from talkspurt.speakers.separation.cells import short_frames, smoothed, widened
from talkspurt.speakers.separation.paths import Path
from talkspurt.speakers.separation.survey import Talker
from talkspurt.support.arrays import Flags, Floats

_DECAY = 0.7  # of a room's sound in a short frame, in a live room: 60 dB in 0.6 s
_LEAD = 2  # short frames by which bleed may come before the voice, since tracks are aligned only so well
_USUAL = 0.8  # quantile of what cancelling leaves in a band that counts as its leftover; the rest may be laughs
_LEAST_CELLS = 20  # from which that is measured
_LEFTOVER = (0.02, 2.0)  # the least and most of the bleed's power that cancelling is taken to leave
_BANDS = 6  # those that stand out most count
_STANDS_OUT = 2.5  # natural log of the power over what was expected, in those bands
_ALLOWANCE = 10.0  # times its usual power that the leftover may reach, as a head turns
_EDGE = short_frames(0.05)  # beside a sound, which belongs to it
_ECHO = short_frames(0.2)  # after a sound, in which its track is no measure of the leftover
_TOP = slice(-3, -1)  # the critical bands from 5.3 to 7.7 kHz, which the treble follows


def expected_bleed(voices: Floats, sounding: Flags, talkers: Sequence[Talker], paths: Sequence[Path]) -> Floats:
    """The power of the others on each talker's reference. Both this and `voices` are (talkers, short frames, bands)."""
    ringing = _ringing(voices * widened(sounding, _EDGE, _ECHO)[..., None])
    ringing[:, :-_LEAD] = np.maximum(ringing[:, :-_LEAD], ringing[:, _LEAD:])
    strengths = np.stack([path.strength[[each.reference for each in talkers]] for path in paths])
    strengths[range(len(paths)), range(len(paths))] = 0
    return np.asarray(np.einsum("jkb,jtb->ktb", strengths, ringing))


@dataclass(frozen=True)
class Remainder:
    """One talker's reference `before` and `after` cancelling, as (short frames, bands) powers like the `bleed` in it.

    The talker is `known` to sound in some frames.
    """

    before: Floats
    after: Floats
    bleed: Floats
    tone: Floats
    known: Flags

    @cached_property
    def surprise(self) -> Floats:
        """How far each frame exceeds the room tone and the leftover. From 1, it holds a sound of its own."""
        excess = np.log(np.maximum(self._kept / (self._leftover + self.tone), 1))
        return np.asarray(np.sort(excess, axis=1)[:, -_BANDS:].mean(axis=1) / _STANDS_OUT)

    def depths(self) -> Floats:
        """From 0 to 1, how far each band is to be brought down to the room tone. One more band is all the treble."""
        own = widened(self.known | (self.surprise > 1), _EDGE, _EDGE)
        echo = _ringing(self._kept * own[:, None])
        kept = self._kept + self.tone / 100
        depths = np.minimum(_ALLOWANCE * self._leftover / kept, 1 - echo / kept).clip(0, 1) * ~own[:, None]
        bleeding = widened((self.bleed / self.tone).max(axis=1) > 1, _EDGE, _EDGE) & ~widened(own, 0, _ECHO)
        depths[~widened((self.bleed / self.tone).max(axis=1) > 1 / 4, _EDGE, _EDGE)] = 0
        return smoothed(np.column_stack([depths, np.maximum(bleeding, self._top_loss())]).astype(np.float32), 0)

    @cached_property
    def _kept(self) -> Floats:
        return smoothed(smoothed(self.after, 0), 0)

    @cached_property
    def _leftover(self) -> Floats:
        """What cancelling leaves of the bleed, by how it does where the talker is silent."""
        bleed = smoothed(smoothed(self.bleed, 0), 0)
        telling = ~widened(self.known, _EDGE, _ECHO)[:, None] & (bleed > 10 * self.tone)
        ratios = np.sort(np.where(telling, (self._kept - self.tone) / (bleed + self.tone), np.inf), axis=0)
        counts = telling.sum(axis=0)
        usual = ratios[(counts * _USUAL).astype(int), range(len(counts))]
        return np.asarray(bleed * np.clip(np.where(counts < _LEAST_CELLS, 1, usual), *_LEFTOVER), np.float32)

    def _top_loss(self) -> Floats:
        """The share that cancelling took of whatever the top bands hold above the room tone."""
        tone = self.tone[_TOP].sum()
        before, after = (smoothed(each[:, _TOP].sum(axis=1), 0) for each in (self.before, self.after))
        loss = (np.maximum(before, tone) - np.maximum(after, tone)) / np.maximum(before - 0.75 * tone, tone / 4)
        return np.asarray(loss * (loss > 0.1))


def unlabelled(remainders: Sequence[Remainder], sounding: Flags) -> Flags:
    """Where one talker is known to sound, the other whose track holds the most surprising sound."""
    sounding = widened(sounding, _EDGE, _ECHO)
    surprises = np.stack([each.surprise for each in remainders]) * (~sounding & (sounding.sum(axis=0) == 1))
    return np.asarray((surprises > 1) & (surprises == surprises.max(axis=0)))


def _ringing(powers: Floats) -> Floats:
    """(..., short frames, bands) powers that fall no faster than a room's sound. They are changed in place."""
    for step in (1, 2, 4, 8, 16):
        np.maximum(powers[..., step:, :], powers[..., :-step, :] * np.float32(_DECAY**step), out=powers[..., step:, :])
    return powers
