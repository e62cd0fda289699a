"""All tracks, decoded once and brought onto one clock."""

import math
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from tempfile import SpooledTemporaryFile

import numpy as np

from talkspurt.audio.outline import Outline
from talkspurt.audio.source import Source
from talkspurt.audio.spectra import FRAME_STEP
from talkspurt.recording.alignment import align
from talkspurt.recording.energies import BLOCK_STEP, EnergyMeter
from talkspurt.recording.frames import Frames, analyse
from talkspurt.recording.recorders import as_recorders
from talkspurt.recording.spool import Aligned, Spool, nearest_frames
from talkspurt.results.alignment import Alignment, full_clock
from talkspurt.results.sources import Fingerprint, Track
from talkspurt.support.arrays import Floats

_IN_MEMORY = 64 << 20  # bytes of frames; more go to temporary files


@dataclass(frozen=True)
class Recording:
    """It is on the `full_clock`, and so holds all that any track recorded. The tracks' fingerprints are empty."""

    tracks: tuple[Track, ...]
    duration: float
    frames: Frames
    outlines: list[np.ndarray]  # each track's, in its own time
    energies: Floats | None  # (tracks, blocks)


@contextmanager
def read_recording(sources: Sequence[Source], *, aligned: bool, with_energies: bool = False) -> Iterator[Recording]:
    """Decode each source in turn; then, if `aligned`, find its offset and drift."""
    recorders = as_recorders(sources)
    with ExitStack() as cleanup:
        spools, outlines = [], []
        meters = [EnergyMeter(len(recorder.tracks)) for recorder in recorders]
        for recorder, meter in zip(recorders, meters, strict=True):
            blocks, count, outline = recorder.source.blocks(), len(recorder.tracks), Outline(len(recorder.tracks))
            file = cleanup.enter_context(SpooledTemporaryFile(_IN_MEMORY // len(recorders)))
            spools.append(Spool(analyse(map(meter, blocks) if with_energies else blocks, count, outline), count, file))
            outlines += list(outline.levels())
        places = align(spools) if aligned else [Alignment(), *[Alignment(confidence=0.0)] * len(spools[1:])]
        clock, lengths = full_clock(places), [recorder.source.duration for recorder in recorders]
        places = [place.rebased(clock, length) for place, length in zip(places, lengths, strict=True)]
        duration = max(place.end(length) for place, length in zip(places, lengths, strict=True))
        yield Recording(
            tracks=tuple(
                replace(track, alignment=place, fingerprint=Fingerprint(length, ()))
                for recorder, place, length in zip(recorders, places, lengths, strict=True)
                for track in recorder.tracks
            ),
            duration=duration,
            frames=Aligned(list(zip(spools, places, strict=True)), _count(duration, FRAME_STEP)),
            outlines=outlines,
            energies=_aligned_energies(meters, places, _count(duration, BLOCK_STEP)) if with_energies else None,
        )


def _count(duration: float, step: float) -> int:
    return max(math.ceil(duration / step - 1e-6), 1)


def _aligned_energies(meters: Sequence[EnergyMeter], places: Sequence[Alignment], blocks: int) -> Floats:
    rows = []
    for meter, place in zip(meters, places, strict=True):
        own = meter.energies()
        nearest, _ = nearest_frames(place, 0, blocks, BLOCK_STEP, own.shape[1])
        rows.append(np.pad(own, ((0, 0), (0, 1)))[:, nearest])  # block -1 is the padding
    return np.concatenate(rows)
