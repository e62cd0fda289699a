"""Tracks that are nobody's: music, which belongs in a mix, or a room microphone or a mixdown, which does not."""

import numpy as np

from talkspurt.support.arrays import Flags, Floats

_RANGE = 9.0  # natural log units below a band's loud moments that count: 39 dB
_HEARS = 0.08  # correlation of onsets from which a track hears the talkers
_CHANCE = 2.0  # and this over the root of the number of steps, which unrelated sounds stay below


def hear_the_talk(levels: np.ndarray, talkers: Flags) -> Flags:
    """For each of the tracks' `outlines`: whether it is a talker's, or its sounds start when the talkers' do."""
    if not talkers.any() or levels.shape[1] < 2:
        return talkers
    talk = _onsets(np.max([_levelled(each) for each in levels[talkers]], axis=0))
    least = _HEARS + _CHANCE / np.sqrt(levels.shape[1])
    return np.array([own or _onsets(_levelled(each)) @ talk > least for own, each in zip(talkers, levels, strict=True)])


def _levelled(levels: np.ndarray) -> Floats:
    exact = levels.astype(np.float32)
    return np.maximum(exact - np.percentile(exact, 99, axis=0), -_RANGE)


def _onsets(levels: Floats) -> Floats:
    """Every band's rises as one vector of mean zero and length one. Echoes blur the falls."""
    rises = np.diff(levels, axis=0).clip(0)
    rises -= rises.mean(axis=0)
    return rises.ravel() / (np.linalg.norm(rises) + np.float32(1e-9))
