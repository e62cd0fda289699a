"""The echo of a call, taken out of the frames.

The networks know bleed, which comes at once. An echo comes later, and would pass for speech of the track that has it.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from talkspurt.maths.sliding import local_sum
from talkspurt.recording.alignment.onsets import CHUNK
from talkspurt.recording.frames import LEVEL_STEPS, Frames
from talkspurt.recording.spool import read_padded
from talkspurt.support.arrays import Floats

# Levels are natural logs of power.
_EARLY = 2  # frames by which a sound may come back before its usual delay
_DECAY = 0.25  # per frame: a reverberation time of 0.9 s
_TAIL = 48  # frames, after which that has left nothing
_LOUD = 3.5  # 15 dB; cells this near to a band's loudest give the echo's gain
_MARGIN = 3.0  # 13 dB above the expected echo, from which a cell is the track's own
_FAINTER = 1.4  # 6 dB; an echo is at least this far below the loudest sounds of the track that has it
_OWN = 3.0  # times the echo's power that the track's own cells need around a frame, for it to be their speech
_AROUND = 3  # frames on each side


class Echo(NamedTuple):
    source: int  # track
    hearer: int  # track
    delay: int  # frames
    gains: Floats  # (BANDS,) level of the echo less that of the source
    floor: Floats  # (BANDS,) the hearer's level in silence


def measure_echo(frames: Frames, source: int, hearer: int, delay: int, starts: Sequence[int]) -> Echo | None:
    """From the chunks at `starts`. None if it is about the loudest sound on its track, as on a second recorder."""
    spans = [(start, min(start + CHUNK, frames.shape[1])) for start in starts]
    sent = np.concatenate([_lingering(frames, source, start - delay, stop - delay) for start, stop in spans])
    heard = np.concatenate([_levels(frames.read(*span)[hearer]) for span in spans])
    loudest = np.percentile(sent, 99.9, axis=0)
    # A low percentile, since the hearer speaks too
    gains = np.nanpercentile(np.where(sent >= loudest - _LOUD, heard - sent, np.nan), 35, axis=0)
    if np.median(np.percentile(heard, 99.9, axis=0) - loudest - gains) < _FAINTER:
        return None
    return Echo(source, hearer, delay, gains.astype(np.float32), np.percentile(heard, 20, axis=0).astype(np.float32))


class WithoutEchoes:
    """Frames in which each cell that an echo explains is down at the floor, and a frame of such cells is no speech."""

    def __init__(self, frames: Frames, echoes: Sequence[Echo]) -> None:
        self._frames, self._echoes = frames, echoes
        self.shape = frames.shape

    def read(self, start: int, stop: int) -> np.ndarray:
        first, last = start - _AROUND, stop + _AROUND
        records = read_padded(self._frames, first, last).copy()
        for source, hearer, delay, gains, floor in self._echoes:
            expected = _lingering(self._frames, source, first - delay, last - delay) + gains
            levels = _levels(records[hearer])
            explained = levels < expected + _MARGIN
            records["levels"][hearer] = np.rint(np.where(explained, np.minimum(levels, floor), levels) * LEVEL_STEPS)
            own_cells = np.exp(levels) * (~explained & (levels > floor + _MARGIN))
            own, echo = (local_sum(powers.sum(axis=1), _AROUND) for powers in (own_cells, np.exp(expected)))
            records["speech"][hearer] *= (own > _OWN * echo) | (echo < np.exp(floor).sum())
        return records[:, _AROUND:-_AROUND]


def _levels(records: np.ndarray) -> Floats:
    return np.asarray(records["levels"] / np.float32(LEVEL_STEPS))


def _lingering(frames: Frames, track: int, start: int, stop: int) -> Floats:
    """(frames, BANDS) levels of a track, each held for a moment and then fading as in a room."""
    levels = _levels(read_padded(frames, start - _TAIL, stop + _EARLY)[track])
    ramp = _DECAY * np.arange(len(levels), dtype=np.float32)[:, None]
    return np.asarray((np.maximum.accumulate(levels + ramp) - ramp)[_TAIL + _EARLY :] + _DECAY * _EARLY)
