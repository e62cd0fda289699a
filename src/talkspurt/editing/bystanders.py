"""Tracks that are nobody's: music, which belongs in a mix, or a room microphone or a mixdown, which does not."""

from collections.abc import Collection, Sequence

import numpy as np

from talkspurt.audio.downmix import Downmix
from talkspurt.audio.outline import Outline
from talkspurt.audio.spectra import RATE, stream_bands
from talkspurt.recording.placed import PlacedTrack, in_step
from talkspurt.support.arrays import Floats

_RANGE = 9.0  # natural log units below a band's loud moments that count: 39 dB
_HEARS = 0.08  # correlation of onsets from which a track hears the talkers
_CHANCE = 2.0  # and this over the root of the number of steps, which unrelated sounds stay below


def hearing_the_talk(tracks: Sequence[PlacedTrack], talkers: Collection[str]) -> list[str]:
    """The names of those tracks, other than the `talkers`, whose sounds start when those of the talkers do."""
    own = np.array([track.name in talkers for _, track in tracks])
    if own.all() or not own.any():
        return []
    outline, downmixes = Outline(), [Downmix() for _ in tracks]
    blocks = (
        np.concatenate([downmix(block) for downmix, block in zip(downmixes, each, strict=True)])
        for each in in_step(tracks, "Comparing the tracks", RATE)
    )
    for powers in stream_bands(blocks):
        outline.add(powers)
    levels = outline.levels()
    if levels.shape[1] < 2:
        return []
    talk = _onsets(np.max([_levelled(each) for each in levels[own]], axis=0))
    least = _HEARS + _CHANCE / np.sqrt(levels.shape[1])
    return [
        track.name
        for (_, track), each in zip(tracks, levels, strict=True)
        if track.name not in talkers and _onsets(_levelled(each)) @ talk > least
    ]


def _levelled(levels: np.ndarray) -> Floats:
    exact = levels.astype(np.float32)
    return np.maximum(exact - np.percentile(exact, 99, axis=0), -_RANGE)


def _onsets(levels: Floats) -> Floats:
    """Every band's rises as one vector of mean zero and length one. Echoes blur the falls."""
    rises = np.diff(levels, axis=0).clip(0)
    rises -= rises.mean(axis=0)
    return rises.ravel() / (np.linalg.norm(rises) + np.float32(1e-9))
