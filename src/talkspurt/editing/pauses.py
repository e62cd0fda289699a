"""Which time to keep so that no silence is too long. Laughter and music are not silence."""

import math

import numpy as np

from talkspurt.audio.outline import SILENT, STEP
from talkspurt.editing.bystanders import hear_the_talk
from talkspurt.editing.plan import CROSSFADE, complement
from talkspurt.labels.rules import SLACK
from talkspurt.labels.spans import bridged, true_runs
from talkspurt.support.arrays import Doubles, Flags, Floats

_DECIBELS = np.float32(10 / np.log(10))  # in a natural log unit of power
_NO_SOUND_DB = (SILENT + 10) * _DECIBELS
# A sound counts if it stands well above the noise floor and is not far below the speech. It lasts while it is audible.
_CLEAR_DB, _FAINT_DB = 10, 32
_AUDIBLE_DB, _INAUDIBLE_DB = 6, 50
_GAP = 5  # steps between the bursts of a laugh, or the notes of a tune
_BRIEF = 3  # steps of a knock or a click, which a pause may lose
_HISS_DB = 25  # below the speech; a steady track that is fainter is an open input, and not music


def without_long_pauses(
    levels: np.ndarray, talkers: Flags, speech: Doubles, duration: float, longest: float
) -> Doubles:
    """The (spans, 2) to keep. Each longer silence loses its middle or, at the ends, its outer part.

    `levels` are the tracks' `outlines`, `talkers` says which are someone's own, and `speech` has sorted spans.
    """
    busy = np.concatenate([speech, _sounds(levels, talkers, speech) * STEP])
    if not len(busy):
        return np.array([[0, min(longest, duration)]], float)
    cuts = complement(bridged(busy[busy[:, 0].argsort()], SLACK))
    margins = np.full(cuts.shape, longest / 2)
    margins[0, 1] = margins[-1, 0] = longest
    cuts += margins * [1, -1]
    cuts = cuts[np.diff(cuts.clip(0, duration)).ravel() > 2 * CROSSFADE]
    kept = complement(cuts).clip(0)
    kept = kept[(kept[:, 1] > 0) & (kept[:, 0] < duration)]
    kept[-1, 1] = math.inf if kept[-1, 1] >= duration else kept[-1, 1]
    return kept


def _sounds(levels: np.ndarray, talkers: Flags, speech: Doubles) -> np.ndarray:
    """The (spans, 2) steps in which any track holds more than its background."""
    if not levels.shape[1]:
        return np.empty((0, 2))
    between = np.searchsorted(speech.ravel(), (np.arange(levels.shape[1]) + 0.5) * STEP) % 2 == 0
    voices = [_loud(each * _DECIBELS) for each in levels]
    loudest = max((loud for loud, own in zip(voices, talkers, strict=True) if own), default=max(voices))
    found = [
        _over_the_room(each * _DECIBELS, between, loud) if hears else _playing(each * _DECIBELS, loudest)
        for each, loud, hears in zip(levels, voices, hear_the_talk(levels, talkers), strict=True)
    ]
    return np.concatenate(found)


def _loud(levels: Floats) -> float:
    return float(np.percentile(levels.max(axis=1), 97))


def _over_the_room(levels: Floats, between: Flags, voice: float) -> np.ndarray:
    """On a microphone: sounds that stand out from its noise, such as laughter, or music in the room."""
    sounding = levels.max(axis=1) > _NO_SOUND_DB
    gated = not sounding.any() or (between.any() and sounding[between].mean() < 0.5)  # as calls leave a track
    floor = _NO_SOUND_DB if gated else np.percentile(levels[sounding], 5, axis=0)
    clear = (levels > np.maximum(floor + _CLEAR_DB, voice - _FAINT_DB)).any(axis=1)
    audible = (levels > np.maximum(floor + _AUDIBLE_DB, voice - _INAUDIBLE_DB)).sum(axis=1) > 1
    spans, counts = bridged(true_runs(audible | clear), _GAP), np.r_[0, np.cumsum(clear)]
    return spans[counts[spans[:, 1]] - counts[spans[:, 0]] > _BRIEF]


def _playing(levels: Floats, voice: float) -> np.ndarray:
    """On a track that does not hear the room: all that can be heard, however steady."""
    peaks, loud = levels.max(axis=1), _loud(levels)
    if loud - np.percentile(peaks, 5) < _CLEAR_DB and peaks.max() < voice - _HISS_DB:
        return np.empty((0, 2))
    return bridged(true_runs(peaks > max(loud - _INAUDIBLE_DB, _NO_SOUND_DB)), _GAP)
