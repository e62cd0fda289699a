"""A first pass over the tracks' levels: which channels help, and where the labels cannot be the whole truth."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain, compress, permutations

import numpy as np

from talkspurt.audio.spectra import RATE
from talkspurt.labels.spans import bridged, true_runs
from talkspurt.maths.stft import Stft, power
from talkspurt.recording.placed import PlacedTrack, in_step
from talkspurt.speakers.separation.cells import SILENCE, smoothed, widened
from talkspurt.support.arrays import Doubles, Flags, Floats, Integers

NEAR = 6  # channels whose joint sound is learnt for a talker; more add little, and cost their cube
_FRAME = 1000  # samples
_SPEECH_BINS = slice(12, 250)  # 200 to 4000 Hz: above rumble and most breath
_TRANSFORM = Stft(_FRAME // 4, 4)
_FOLLOWS = 0.4  # correlation with a talker's level from which a track that is nobody's hears them
_COPY = 0.999  # and from which it is only a copy of another
_CLEAREST = 85  # percentile of a track's lead over another that is its talker's, even if most labels are wrong
_APART_DB = 10  # between two talkers' leads, from which levels alone tell them apart
_SWAPPED_DB = -6  # and below which each is louder on the other's track
_AUDIBLE_DB = 15  # above the floor
_FAINTEST_DB = 25  # below a channel's loud moments
_DIGITAL_DB = 10 * np.log10(2 * SILENCE)  # at which a channel holds nothing at all


@dataclass(frozen=True)
class Talker:
    """Channels are places in `Survey.channels`. The talker's voice is what `reference`, one of their `own`, hears."""

    own: Integers
    reference: int
    near: Integers  # those that hear the talker best, with the reference first
    spared: Integers  # those from which the talker must not be cancelled
    labelled: Doubles  # (spans, 2) seconds
    evident: Doubles  # their known sounds, and spans in which their track leads all others as when they speak


@dataclass(frozen=True)
class Survey:
    """`channels` are those of all tracks that are used, and `scales` bring their loud moments to a power of one.

    `running` has the second of each one's first and last sound, since recorders start late and stop early.
    """

    channels: Integers
    scales: Floats
    running: Doubles
    talkers: list[Talker]


def surveyed(
    tracks: Sequence[PlacedTrack], own: Sequence[Integers], spans: Sequence[Doubles], sounds: Sequence[Doubles]
) -> Survey:
    """`own` has each talker's channels, counted through all `tracks`, `spans` their labels, and `sounds` any others."""
    measured = [_powers(np.concatenate(each)) for each in in_step(tracks, "Measuring", RATE)]
    powers = smoothed(np.pad(np.concatenate(measured, axis=1), ((0, 0), (0, 1))), 1)
    loud = np.percentile(powers, 99, axis=1, keepdims=True)
    loud = np.maximum(loud, powers.max(axis=1, keepdims=True) / 1000)
    loud[loud < np.finfo(np.float32).tiny] = 1
    levels = (10 * np.log10(powers / loud + SILENCE)).astype(np.float32)

    speaking = np.stack([within(each, (np.arange(levels.shape[1]) + 0.5) * _FRAME / RATE) for each in spans])
    alone = speaking & (speaking.sum(axis=0) == 1)
    references = [_loudest(rows, powers[:, frames]) for rows, frames in zip(own, speaking, strict=True)]
    quiet = ~widened(speaking.sum(axis=0) > 0, 1, 3)
    following = np.stack([_following(levels[:, a | quiet], row) for a, row in zip(alone, references, strict=True)])
    channels = _useful(np.unique(np.concatenate(own)), following.max(axis=0), levels)

    audible = levels > np.maximum(np.percentile(levels, 10, axis=1, keepdims=True) + _AUDIBLE_DB, -_FAINTEST_DB)
    leads = _leads(
        levels[references], np.where(alone.any(axis=1, keepdims=True), alone, speaking) & audible.any(axis=0)
    )
    place = dict(zip(channels.tolist(), range(len(channels)), strict=True))
    talkers = []
    for who, reference in enumerate(references):
        swapped = chain(*compress(own, leads[who] + leads[:, who] < _SWAPPED_DB))
        closeness = following[who, channels] + 2 * np.isin(channels, own[who]) + (channels == reference)
        leading = audible[reference] & _leading(levels[references], leads, who)
        evident = np.concatenate([sounds[who], true_runs(leading) * _FRAME / RATE])
        talkers.append(
            Talker(
                np.array([place[row] for row in own[who]]),
                place[reference],
                np.argsort(-closeness, kind="stable")[:NEAR],
                np.array([place[row] for row in swapped], np.intp),
                bridged(spans[who], 0),
                evident[evident[:, 0].argsort()],
            )
        )
    sounds = powers[channels] > loud[channels] * SILENCE
    running = np.column_stack([sounds.argmax(axis=1), sounds.shape[1] - sounds[:, ::-1].argmax(axis=1)])
    return Survey(channels, (loud[channels] ** -0.5).astype(np.float32), running * (_FRAME / RATE), talkers)


def within(spans: Doubles, times: Doubles) -> Flags:
    """Whether each time lies in one of the spans, which are sorted by their starts."""
    return np.asarray(np.searchsorted(bridged(spans, 0).ravel(), times, "right") % 2 == 1)


def _powers(samples: Floats) -> Floats:
    frames = samples[:, : samples.shape[1] // _FRAME * _FRAME].reshape(len(samples), -1, _FRAME)
    return np.asarray(power(_TRANSFORM.of_frames(frames)[..., _SPEECH_BINS]).mean(axis=2))


def _loudest(rows: Integers, powers: Floats) -> int:
    return int(rows[powers[rows].sum(axis=1).argmax()])


def _following(levels: Floats, row: int) -> Floats:
    """The correlation of each channel's levels with those of `row`."""
    centred = levels - levels.sum(axis=1, keepdims=True) / max(levels.shape[1], 1)
    centred /= np.linalg.norm(centred, axis=1, keepdims=True) + np.float32(1e-3)
    return np.asarray(centred @ centred[row])


def _useful(owned: Integers, following: Floats, levels: Floats) -> Integers:
    """The talkers' channels and, up to NEAR in all, the others that hear someone best."""
    chosen = owned.tolist()
    for row in np.argsort(-following).tolist():
        wanted = len(chosen) < NEAR and row not in chosen and following[row] > _FOLLOWS
        if wanted and _following(levels[[row, *chosen]], 0)[1:].max() < _COPY:
            chosen.append(row)
    return np.array(sorted(chosen))


def _leads(levels: Floats, speaking: Flags) -> Doubles:
    """(talkers, talkers) decibels by which a talker's track leads another's while they speak; NaN if unknown."""
    leads = np.full((len(levels), len(levels)), np.nan)
    for who, other in permutations(np.flatnonzero(speaking.any(axis=1)), 2):
        if (frames := speaking[who] & (np.minimum(levels[who], levels[other]) > _DIGITAL_DB)).any():
            leads[who, other] = np.percentile(levels[who, frames] - levels[other, frames], _CLEAREST)
    return leads


def _leading(levels: Floats, leads: Doubles, who: int) -> Flags:
    """Frames in which the talker's track leads all others about as it does when they speak, if that tells anything."""
    apart = np.delete(leads[who] + leads[:, who], who)
    known = ~np.isnan(apart)
    if not known.any() or apart[known].min() < _APART_DB:
        return np.zeros(levels.shape[1], bool)
    least = np.delete(leads[who], who) - np.minimum(apart / 3, _APART_DB)
    return np.asarray((levels[who] - np.delete(levels, who, axis=0)[known] > least[known, None]).all(axis=0))
