"""Matching two tracks by their onsets: how the level of each band rises and falls.

Onsets survive gain, colour, codecs and drift, and they line up wherever two microphones heard the same sound.
A lag is a frame of the track less the frame of the reference, and a score is in standard deviations of chance.
"""

from functools import lru_cache

import numpy as np

from talkspurt.recording.frames import LEVEL_STEPS, Frames
from talkspurt.recording.spool import read_padded
from talkspurt.support.arrays import Floats

CHUNK = 1024  # frames (16 s) matched at once; 300 ppm of drift smears them by a third of a frame
_BANDS = slice(2, 34)  # 0.1 to 1.9 kHz, where bleed is strongest and harmonics are resolved
_FFT = 4 * CHUNK
_HOP = _FFT - CHUNK
_RANGE = 20  # natural log units (87 dB) below the loudest cell that count; bleed can lie 60 dB below it
_CHANCE = 0.1  # variance between unrelated speech, per unit of the frames' energies' product; measured


def padded(frames: Frames, start: int, stop: int) -> np.ndarray:
    """The first track's records, with silence beyond its ends."""
    return read_padded(frames, start, stop)[0]


def onsets(frames: Frames, start: int, stop: int) -> Floats:
    """Those of the first track."""
    return onsets_of(padded(frames, start - 1, stop + 1))


def onsets_of(records: np.ndarray) -> Floats:
    """(bands, frames) rises at all of one track's records but the first and last; zero in steady noise."""
    levels = np.ascontiguousarray(records["levels"][:, _BANDS].T) / np.float32(LEVEL_STEPS)
    sampled = np.sort(levels[:, ::8], axis=1)
    silent = np.count_nonzero(sampled[0] < -40)  # digital silence is not the noise floor
    floor = sampled[:, min(silent + (sampled.shape[1] - silent) // 5, sampled.shape[1] - 1), None] + 1
    levels = np.maximum(levels, np.maximum(floor, levels.max() - _RANGE))
    rises = np.tanh((levels[:, 2:] - levels[:, :-2]) / 1.5)
    return np.asarray(rises - 0.8 * rises.mean(axis=0))


def power_of(records: np.ndarray) -> Floats:
    """Each record's power in the bands that onsets are taken from."""
    return np.asarray(np.exp(records["levels"][..., _BANDS] / np.float32(LEVEL_STEPS)).sum(axis=-1))


def score(agreement: np.ndarray, energy: np.ndarray) -> np.ndarray:
    """The score of summed products of onsets, given the summed products of the frames' energies."""
    return np.asarray(agreement / np.sqrt(_CHANCE * np.maximum(energy, 0) + 10))


def shifted_products(one: Frames, start: int, other: Frames, other_start: int, reach: int) -> Floats:
    """(shifts, 2, CHUNK): what `score` takes, for a chunk of each. The other's is up to `reach` frames off."""
    ours, theirs = onsets(one, start, start + CHUNK), onsets(other, other_start - reach, other_start + CHUNK + reach)
    our_energy, their_energy = _dot(ours, ours), _dot(theirs, theirs)
    shifts = (slice(shift, shift + CHUNK) for shift in range(2 * reach + 1))
    return np.array([(_dot(ours, theirs[:, moved]), our_energy * their_energy[moved]) for moved in shifts])


def _dot(ours: Floats, theirs: Floats) -> Floats:
    """The product of two tracks' onsets in each frame."""
    return np.asarray(np.einsum("bf,bf->f", ours, theirs))


def onset_spectra(rises: Floats, size: int = _FFT) -> np.ndarray:
    """(bands + 1, bins): the spectra over time of each band's rises, and of their energy."""
    return np.fft.rfft(np.vstack([rises, _dot(rises, rises)]), size, norm="ortho")


class Search:
    """Scores a chunk of the reference against any range of one track, by overlap-save correlation."""

    def __init__(self, track: Frames) -> None:
        self._length = track.shape[1]
        self._block = lru_cache(maxsize=80)(
            lambda number: onset_spectra(onsets(track, number * _HOP, number * _HOP + _FFT))
        )

    def scores(self, chunk: Floats, first: int, last: int) -> tuple[int, Floats]:
        """A first position, and the scores for the chunk to begin there or later, within [first, last]."""
        first, last = max(first, -CHUNK), min(last, self._length)
        if first > last:
            return first, np.zeros(1, np.float32)
        query, scores = onset_spectra(chunk).conj() * np.float32(np.sqrt(_FFT)), []
        for number in range(first // _HOP, last // _HOP + 1):
            product = self._block(number) * query
            sums = np.fft.irfft([product[:-1].sum(axis=0), product[-1]], norm="ortho")
            scores.append(score(*sums[:, :_HOP]))
        return first, np.concatenate(scores)[first % _HOP :][: last - first + 1]
