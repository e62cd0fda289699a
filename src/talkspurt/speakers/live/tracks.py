"""Each track against its own past, which does not depend on its gain."""

from typing import NamedTuple

import numpy as np

from talkspurt.audio.spectra import FIRST_BIN, FRAME_STEP, MEL_FILTERS, WINDOW
from talkspurt.speakers.features import Feature
from talkspurt.speakers.live.running import Highest
from talkspurt.support.arrays import Complexes, Floats

STEP = 4  # frames that are judged at a time
FINE, COARSE = 32, 16  # bands of a frame, and of a step
PHASE_BINS = WINDOW // 4 + 1  # up to 4 kHz, which every sample rate has

TRACK_FEATURES = (
    Feature("spectrum", "each frame's bands against the recent peak", 1 / 3, 2.5, STEP * FINE),
    Feature("loudness", "each frame's loudness against the recent peak", 1 / 2, 2, STEP),
    Feature("loudness_over_floor", "the same against the noise floor", 1 / 2.5, -1, STEP),
    Feature("voicing", "how harmonic each frame is", 1, -1, STEP),
    Feature("over_floor", "the step's bands against the noise floor", 1 / 2.5, -1, COARSE),
    Feature("recent_peak", "the recent peak against the lasting one", 1 / 2, 1),
    Feature("silent", "whether a frame is digital silence", 2),
)

_DB_PER_SECOND = np.log(10) / 10 * STEP * FRAME_STEP  # as a level per step
_RECENT_FALL = 2.5 * _DB_PER_SECOND  # follows a sentence
_LASTING_FALL = 0.3 * _DB_PER_SECOND  # outlasts another's turn
_FLOOR_RISE = 2 * _DB_PER_SECOND  # too slow to climb into speech between two pauses
_DEPTH = 16  # no level lies further under the lasting peak: 70 dB
_SILENCE = np.float32(1e-25)  # power
_NOISE_REACH = 1.2  # noise lies up to 5 dB over its floor, which follows its dips

_SHARES = MEL_FILTERS / (MEL_FILTERS.sum(axis=1, keepdims=True) + np.float32(1e-9))  # of each bin, in each band
_FINE_SUMS = _SHARES.reshape(len(_SHARES), FINE, -1).sum(axis=2)
_COARSE_SUMS = _SHARES.reshape(len(_SHARES), COARSE, -1).sum(axis=2)
_TO_BINS = (_COARSE_SUMS / _COARSE_SUMS.sum(axis=0))[:PHASE_BINS].T.copy()
_TO_COARSE = np.tile(np.repeat(np.eye(COARSE) / STEP, FINE // COARSE, axis=0), (STEP, 1)).astype(np.float32)


def _combs() -> Floats:
    """(bins, pitches) ripples of the harmonics from 70 to 400 Hz, over the lowest 2 kHz."""
    bins = np.arange(WINDOW // 8)[:, None]
    periods = np.geomspace(40, 228, 96)  # samples
    taper = np.sin(np.pi * bins / len(bins)) ** 0.5 * (bins >= FIRST_BIN)
    ripples = np.cos(2 * np.pi * bins * periods / WINDOW) * taper
    ripples -= taper * ripples.sum(axis=0) / taper.sum()
    return (ripples / np.linalg.norm(ripples, axis=0)).astype(np.float32)


_COMBS = _combs()


class Sound(NamedTuple):
    """What is compared between tracks."""

    levels: Floats  # (steps, tracks, COARSE)
    heard: Floats  # the same shape: 0 for noise, up to 1 for sound well above it
    loudness: Floats  # (steps, tracks, STEP) levels over all bands
    peak: Floats  # (steps, tracks): the lasting one
    phasors: Complexes  # (steps, tracks, STEP, PHASE_BINS); of length 1 at onsets, shorter in noise and reverberation


class Tracks:
    """Follows each track's peaks and noise floor."""

    def __init__(self, count: int) -> None:
        self._recent, self._lasting, self._lowest = Highest(_RECENT_FALL), Highest(_LASTING_FALL), Highest(_FLOOR_RISE)
        self._previous = np.zeros((1, count, COARSE), np.float32)

    def measure(self, spectra: Complexes) -> tuple[Sound, dict[str, np.ndarray]]:
        """The sound in (steps, tracks, STEP, bins) spectra, and the values of TRACK_FEATURES."""
        flat = (*spectra.shape[:2], STEP * FINE)
        powers = np.square(np.abs(spectra))
        fine = _product(powers, _FINE_SUMS)
        coarse, totals = _product(fine.reshape(flat), _TO_COARSE), fine.sum(axis=3)
        silent = totals.min(axis=2) < _SILENCE
        loudest = np.log(totals.max(axis=2) + _SILENCE)
        recent, lasting = self._recent(loudest), self._lasting(loudest)
        least = np.exp(lasting - _DEPTH)[..., None]
        levels, loudness = np.log(coarse + least), np.log(totals + least)
        floors = self._floors(levels, lasting, silent)
        noise = np.exp(floors)
        values = {
            "spectrum": np.log(fine.reshape(flat) + least) - recent[..., None],
            "loudness": loudness - recent[..., None],
            "loudness_over_floor": loudness - np.log(noise.sum(axis=2, keepdims=True)),
            "voicing": _voicing(powers),
            "over_floor": levels - floors,
            "recent_peak": recent - lasting,
            "silent": silent,
        }
        heard = (0.5 * (values["over_floor"] - _NOISE_REACH)).clip(0, 1)
        return Sound(levels, heard, loudness, lasting, self._phasors(spectra, powers, coarse, noise)), values

    def _floors(self, levels: Floats, lasting: Floats, silent: np.ndarray) -> Floats:
        """Digital silence says nothing of the noise that will follow it."""
        lowest = -self._lowest(np.where(silent[..., None], -np.inf, -levels))
        floors: Floats = np.maximum(np.minimum(lowest, levels), lasting[..., None] - _DEPTH)
        return floors

    def _phasors(self, spectra: Complexes, powers: Floats, coarse: Floats, noise: Floats) -> Complexes:
        """Sound that is louder than in the step before has come straight from the mouth, and so counts most."""
        before = np.concatenate([self._previous, coarse[:-1]])
        self._previous = coarse[-1:]
        masking = (4 * noise + 0.5 * before) @ _TO_BINS + _SILENCE
        phasors: Complexes = spectra[..., :PHASE_BINS] * (1 / np.sqrt(powers[..., :PHASE_BINS] + masking[:, :, None]))
        phasors[..., :FIRST_BIN] = 0
        return phasors


def _voicing(powers: Floats) -> Floats:
    roots = np.sqrt(np.sqrt(powers[..., : len(_COMBS)]))
    voicing: Floats = _product(roots, _COMBS).max(axis=3) / (roots.sum(axis=3) / len(_COMBS) + _SILENCE)
    return voicing


def _product(values: Floats, matrix: Floats) -> Floats:
    """`values @ matrix` in one call of BLAS, where NumPy would make one for each track."""
    return values.reshape(-1, len(matrix)).dot(matrix).reshape(*values.shape[:-1], -1)
