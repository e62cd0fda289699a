"""What the network sees of each track and each pair. A change to a table of features needs new weights."""

from typing import TypeVar

import numpy as np

from talkspurt.speakers.features import fill, total_width
from talkspurt.speakers.live.pairs import PAIR_FEATURES, Contrast, Pairs
from talkspurt.speakers.live.signatures import MATCH_FEATURES, OWN_FEATURES, Signatures
from talkspurt.speakers.live.tracks import TRACK_FEATURES, Sound, Tracks
from talkspurt.support.arrays import Complexes, Floats

LAG = 2  # steps that the network hears beyond the one that it decides on
BLOCK = 8  # steps between updates of what has been learned: half a second
STATE = 96  # numbers in each of the network's states
STATES = 5  # two for each LSTM, and the output of the step before
OF_TRACKS, OF_PAIRS = TRACK_FEATURES + OWN_FEATURES, PAIR_FEATURES + MATCH_FEATURES
TRACK_WIDTH, PAIR_WIDTH = total_width(OF_TRACKS), total_width(OF_PAIRS)
LIMIT = 4  # on the size of any scaled value

Steps = TypeVar("Steps", Sound, Contrast)


class Evidence:
    """Call `of` and then `learn`, on any number of steps that divides BLOCK."""

    def __init__(self, tracks: int) -> None:
        self._tracks, self._pairs, self._signatures = Tracks(tracks), Pairs(tracks), Signatures(tracks)
        self._sounds: list[Sound] = []
        self._contrasts: list[Contrast] = []
        self._guesses: list[Floats] = []

    def of(self, spectra: Complexes) -> tuple[Floats, Floats]:
        """(steps, tracks, TRACK_WIDTH) and (steps, tracks, rivals, PAIR_WIDTH), from (steps, tracks, STEP, bins)."""
        sound, alone = self._tracks.measure(spectra)
        contrast, paired = self._pairs.compare(sound)
        own, matched = self._signatures.match(sound, contrast)
        self._sounds.append(sound)
        self._contrasts.append(contrast)
        shape = contrast.bands.shape
        tracks = fill(np.empty((*shape[:2], TRACK_WIDTH), np.float32), OF_TRACKS, alone | own)
        pairs = fill(np.empty((*shape[:3], PAIR_WIDTH), np.float32), OF_PAIRS, paired | matched)
        return tracks.clip(-LIMIT, LIMIT, tracks), pairs.clip(-LIMIT, LIMIT, pairs)

    def learn(self, guesses: Floats) -> None:
        """Take the (steps, tracks) chances that each wearer spoke LAG steps before each of the last call's."""
        self._guesses.append(guesses)
        if len(self._guesses) * len(guesses) < BLOCK:
            return
        self._pairs.end_block()
        sound, contrast = _judged(self._sounds), _judged(self._contrasts)
        self._signatures.learn(sound, contrast, np.concatenate(self._guesses)[-len(sound.levels) :])
        self._guesses.clear()


def _judged(waiting: list[Steps]) -> Steps:
    """Take all but the last LAG steps out of the list."""
    kind, joined = type(waiting[0]), [np.concatenate(each) for each in zip(*waiting, strict=True)]
    waiting[:] = [kind(*(each[-LAG:] for each in joined))]
    return kind(*(each[:-LAG] for each in joined))
