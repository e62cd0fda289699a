"""All that the later passes need of a track, at 226 bytes a frame, so that audio is decoded only once."""

from collections.abc import Iterable, Iterator
from typing import Any, Protocol

import numpy as np

from talkspurt.audio.outline import Outline
from talkspurt.audio.spectra import BANDS, band_powers, stream_spectra
from talkspurt.audio.windows import overlapping
from talkspurt.speech.network import detector
from talkspurt.support.arrays import Complexes, Floats
from talkspurt.support.cores import mapped

PHASE_BINS = slice(4, 100)  # 125 Hz to 3.1 kHz; higher up, a turn of the head scrambles the phase
PHASES = PHASE_BINS.stop - PHASE_BINS.start
LEVEL_STEPS = 256  # per unit of natural log power
_FAINTEST = 1e-20  # power

# Log band powers, phases in 256ths of a turn, and the speech network's probability of any voice.
FRAME = np.dtype([("levels", np.int16, BANDS), ("phases", np.uint8, PHASES), ("speech", np.float16)])
BYTES = np.dtype((np.void, FRAME.itemsize))  # NumPy copies these whole, and records field by field
SILENT = np.array((round(np.log(_FAINTEST) * LEVEL_STEPS), 0, 0), FRAME)
PHASORS: Complexes = np.exp(2j * np.pi * np.arange(256) / 256).astype(np.complex64)


class Frames(Protocol):
    """Tracks as FRAME records on one clock, to be read in any order."""

    @property
    def shape(self) -> tuple[int, int]:
        """Tracks and frames."""
        ...

    def read(self, start: int, stop: int) -> np.ndarray:
        """(tracks, stop - start) records, where 0 <= start <= stop <= frames."""
        ...


def picked(records: np.ndarray, index: Any) -> np.ndarray:
    """`records[index]` as a contiguous copy, several times faster."""
    return np.ascontiguousarray(records.view(BYTES)[index]).view(FRAME)


def analyse(blocks: Iterable[Floats], tracks: int, outline: Outline | None = None) -> Iterator[np.ndarray]:
    """Consecutive (tracks, samples) blocks as consecutive (tracks, frames) records. They also fill an `outline`."""
    phases: list[np.ndarray] = []

    def bands() -> Iterator[Floats]:
        for spectra in stream_spectra(blocks):
            low = spectra[..., PHASE_BINS]
            angles = np.arctan2(low.imag.copy(), low.real.copy())  # only contiguous input is vectorised
            phases.append((angles * np.float32(128 / np.pi) + np.float32(256.5)).astype(np.int16).astype(np.uint8))
            powers = band_powers(spectra)
            if outline is not None:
                outline.add(powers)
            yield powers

    def windows() -> Iterator[tuple[Floats, slice, np.ndarray]]:
        for powers, kept in overlapping(bands(), detector.window_size(tracks), detector.CONTEXT):
            own, later = np.split(np.concatenate(phases, axis=1), [kept.stop - kept.start], axis=1)
            phases[:] = [later]
            yield powers, kept, own

    return mapped(lambda window: _records(*window), windows())


def _records(powers: Floats, kept: slice, phases: np.ndarray) -> np.ndarray:
    """The records of the `kept` frames, whose `phases` are given."""
    records = np.empty(phases.shape[:2], FRAME)
    for own, stored in zip(powers[:, kept], records["levels"], strict=True):  # one track at a time stays in the cache
        levels = own + np.float32(_FAINTEST)
        np.log(levels, out=levels)
        levels *= LEVEL_STEPS
        stored[...] = np.rint(levels, out=levels)
    records["speech"] = detector.probabilities(powers, kept, faint=True)
    records["phases"] = phases
    return records
