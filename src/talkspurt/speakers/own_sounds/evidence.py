"""What the network sees of each track, in a form that is the same for any set of microphones.

Levels are natural logs of power. A change to the table needs new weights.
"""

from typing import NamedTuple

import numpy as np

from talkspurt.audio.spectra import BANDS
from talkspurt.speakers.features import Feature, best_other, fill
from talkspurt.speakers.own_sounds.levels import STEP, Levels
from talkspurt.support.arrays import Doubles, Flags, Floats

# Each is one plane of (steps, BANDS) values. What is "left" remains after cancelling the others.
PLANES = (
    Feature("level", "level against the talker's usual one", 1 / 3, 1, BANDS),
    Feature("left", "the same of what is left", 1 / 3, 1, BANDS),
    Feature("over_floor", "what is left, above the noise floor", 1 / 3, -1, BANDS),
    Feature("lead", "`level` less the highest of another track, against that in the talker's speech", 1 / 3, 1, BANDS),
    Feature("left_lead", "`left` less the highest of another track", 1 / 3, 0, BANDS),
    Feature("over_bleed", "level above what the others' sound and the floor usually give", 1 / 2, 0, BANDS),
    Feature("over_leftover", "the same of what is left", 1 / 2, 0, BANDS),
    Feature("over_predicted", "level above that of the predicted bleed and the floor", 1 / 2, 0, BANDS),
    Feature("match", "correlation of the sound with the predicted bleed", 2, -0.5, BANDS),
)

_LIMIT = 4  # on the size of any scaled value
_DEPTH = 14.0  # 61 dB below a band's usual level, everything counts as silence
_BAND_RANGE = 9.0  # a band that is 39 dB below the voice's mean is one that the track lacks
_FLOOR = 0.1  # quantile of a band's levels
_DECAY = 0.8  # per step, of a room's sound: a reverberation time of 0.55 s
_LOUD = 3.5  # 15 dB; the others' cells this near to their loudest tell how much of them a track hears
_LONGEST_ECHO = round(2.5 / STEP)  # steps; no call takes longer to send a voice back


class Voices(NamedTuple):
    """(tracks, 1, BANDS): the `usual` level of each track's talker, and its `lead` over the other tracks."""

    usual: Floats
    lead: Floats

    @classmethod
    def of(cls, amplitudes: Doubles, weights: Doubles) -> "Voices":
        """From `Levels.voice_sums`, added up over the recording."""
        powers = (amplitudes / (weights[:, None, None] + 1e-9)) ** 2
        own = np.einsum("kkb->kb", powers)
        usual = np.log(own + own.mean(axis=1, keepdims=True) * np.exp(-_BAND_RANGE) + 1e-20)
        elsewhere = np.log(powers + 1e-30) - usual
        elsewhere[range(len(usual)), range(len(usual))] = -_DEPTH
        return cls(usual[:, None].astype(np.float32), -elsewhere.max(axis=1, keepdims=True).astype(np.float32))


def evidence(levels: Levels, voices: Voices) -> Floats:
    """(tracks, steps, planes, BANDS) for one window."""
    cells = levels.cells.astype(np.float32)
    (heard, bleed, left), match = np.maximum(cells[:3] - voices.usual, np.float32(-_DEPTH)), cells[3]
    left = np.minimum(left, heard)  # an error of the prediction is no sound
    floors = np.sort(heard, axis=1)[:, int(_FLOOR * heard.shape[1]), None]
    rivals = best_other(heard, -_DEPTH)
    theirs = levels.speaking.any(axis=0) & ~levels.speaking
    sent = np.stack([_lingering(_as_heard(*each)) for each in zip(rivals, heard, levels.speaking, strict=True)])
    values = {
        "level": heard,
        "left": left,
        "over_floor": left - floors,
        "lead": heard - rivals - voices.lead,
        "left_lead": left - best_other(left, -_DEPTH),
        "over_bleed": heard - _expected(heard, sent, floors, theirs),
        "over_leftover": left - _expected(left, sent, floors, theirs),
        "over_predicted": heard - np.log(np.exp(bleed) + np.exp(floors)),
        "match": match,
    }
    planes = fill(np.empty((*heard.shape[:2], len(PLANES) * BANDS), np.float32), PLANES, values)
    return np.clip(planes, -_LIMIT, _LIMIT, out=planes).reshape(*heard.shape[:2], len(PLANES), BANDS)


def _as_heard(rivals: Floats, heard: Floats, speaking: Flags) -> Floats:
    """The others' (steps, BANDS) levels, as late as one track hears them: at once in a room, later in a call."""
    rises = np.diff([rivals, heard], axis=1).clip(0)
    rises = (rises - rises.sum(axis=1, keepdims=True) / max(rises.shape[1], 1)) * ~speaking[1:, None]
    size = 1 << (len(heard) + _LONGEST_ECHO).bit_length()
    sent, received = np.fft.rfft(rises, size, axis=1, norm="ortho")
    delay = int(np.fft.irfft((received * sent.conj()).sum(axis=1))[: _LONGEST_ECHO + 1].argmax())
    return np.pad(rivals, ((delay, 0), (0, 0)), mode="edge")[: len(rivals)]


def _lingering(levels: Floats) -> Floats:
    """Levels that fall no faster than a room's sound."""
    ramp = np.float32(_DECAY) * np.arange(len(levels), dtype=np.float32)[:, None]
    return np.asarray(np.maximum.accumulate(levels + ramp) - ramp)


def _expected(levels: Floats, sent: Floats, floors: Floats, theirs: Flags) -> Floats:
    """The floors, and as much of what the others `sent` as the `levels` usually hold in the steps that are `theirs`."""
    known = np.where(theirs[..., None], sent, -np.inf)
    loud = known > known.max(axis=1, keepdims=True) - _LOUD
    ranked = np.sort(np.where(loud, levels - sent, np.inf), axis=1)
    gains = np.take_along_axis(ranked, loud.sum(axis=1, keepdims=True) // 2, axis=1)
    gains[np.isinf(gains)] = -_DEPTH
    return np.asarray(np.log(np.exp(floors) + np.exp(sent + gains)))
