"""All tracks, decoded once and brought onto one clock."""

import math
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from talkspurt.audio.outline import Outline
from talkspurt.audio.samples import Channels
from talkspurt.audio.source import Source
from talkspurt.audio.spectra import FRAME_STEP
from talkspurt.recording.alignment import align
from talkspurt.recording.energies import BLOCK_STEP, EnergyMeter
from talkspurt.recording.frames import Frames, analyse
from talkspurt.recording.recorders import as_recorders, stereo_streams
from talkspurt.recording.spool import Aligned, OneTrack, Spool, nearest_frames
from talkspurt.recording.stereo import Stereo
from talkspurt.results.alignment import Alignment, full_clock
from talkspurt.results.sources import Fingerprint, Track
from talkspurt.support.arrays import Floats
from talkspurt.support.temporary import temporary_file

_IN_MEMORY = 64 << 20  # bytes of frames; more go to temporary files
_SAMPLES_IN_MEMORY = 16 << 20  # bytes: four minutes of a stereo stream
_MUCH_SPEECH = 0.5  # of the most that any track of a recorder has


@dataclass(frozen=True)
class Recording:
    """It is on the `full_clock`, and so holds all that any track recorded. The tracks' fingerprints are empty."""

    tracks: tuple[Track, ...]
    duration: float
    frames: Frames
    outlines: list[np.ndarray]  # each track's, in its own time
    energies: Floats | None  # (tracks, blocks)


class _Stream(NamedTuple):
    """What is kept of one audio stream, on its own clock."""

    spool: Spool
    outlines: np.ndarray
    energies: Floats


@contextmanager
def read_recording(sources: Sequence[Source], *, aligned: bool, with_energies: bool = False) -> Iterator[Recording]:
    """Decode each source in turn; then, if `aligned`, find its offset and drift."""
    as_recorders(sources)  # refuses too few tracks, or too many, before any work
    with ExitStack() as cleanup:
        reader = _Reader(sources, with_energies, cleanup)
        streams = [[reader.read(source, stream) for stream in source.streams] for source in sources]
        recorders = as_recorders(sources, reader.single)
        if aligned:
            places = align([_best_track([stream.spool for stream in own]) for own in streams])
        else:
            places = [Alignment(), *[Alignment(confidence=0.0)] * len(sources[1:])]
        clock, lengths = full_clock(places), [source.duration for source in sources]
        places = [place.rebased(clock, length) for place, length in zip(places, lengths, strict=True)]
        duration = max(place.end(length) for place, length in zip(places, lengths, strict=True))
        placed = [(stream, place) for own, place in zip(streams, places, strict=True) for stream in own]
        yield Recording(
            tracks=tuple(
                replace(track, alignment=place, fingerprint=Fingerprint(length, ()))
                for recorder, place, length in zip(recorders, places, lengths, strict=True)
                for track in recorder.tracks
            ),
            duration=duration,
            frames=Aligned([(stream.spool, place) for stream, place in placed], _count(duration, FRAME_STEP)),
            outlines=[levels for stream, _ in placed for levels in stream.outlines],
            energies=_aligned_energies(placed, _count(duration, BLOCK_STEP)) if with_energies else None,
        )


class _Reader:
    """Analyses streams, and notes the stereo ones that are a `single` microphone."""

    def __init__(self, sources: Sequence[Source], with_energies: bool, cleanup: ExitStack) -> None:
        self._stereo, self._with_energies, self._cleanup = stereo_streams(sources), with_energies, cleanup
        self._in_memory = _IN_MEMORY // sum(len(source.streams) for source in sources)
        self.single: list[Channels] = []

    def read(self, source: Source, stream: Channels) -> _Stream:
        if stream not in self._stereo:
            return self._analysed(replace(source, streams=[stream]).blocks(), stream.count)
        with temporary_file(_SAMPLES_IN_MEMORY) as file:
            stereo = Stereo(stream, file)
            mixed = self._analysed(replace(source, streams=[stereo]).blocks(), 1)
            if stereo.holds_two_people(mixed.spool.speech()[0]):
                return self._analysed(stereo.both_channels(), 2)
        self.single.append(stream)
        return mixed

    def _analysed(self, blocks: Iterable[Floats], tracks: int) -> _Stream:
        meter, outline = EnergyMeter(tracks), Outline(tracks)
        file = self._cleanup.enter_context(temporary_file(self._in_memory))
        spool = Spool(analyse(map(meter, blocks) if self._with_energies else blocks, tracks, outline), tracks, file)
        return _Stream(spool, outline.levels(), meter.energies())


def _best_track(spools: Sequence[Spool]) -> Frames:
    """The track that stands for a recorder: its first with much speech, since an input may be unused."""
    tracks = [OneTrack(spool, row) for spool in spools for row in range(spool.shape[0])]
    if len(tracks) == 1:
        return spools[0]
    spoken = np.concatenate([(spool.speech() > 0.5).sum(axis=1) for spool in spools])
    return tracks[int(np.argmax(spoken >= _MUCH_SPEECH * spoken.max()))]


def _count(duration: float, step: float) -> int:
    return max(math.ceil(duration / step - 1e-6), 1)


def _aligned_energies(placed: Sequence[tuple[_Stream, Alignment]], blocks: int) -> Floats:
    rows = []
    for stream, place in placed:
        nearest, _ = nearest_frames(place, 0, blocks, BLOCK_STEP, stream.energies.shape[1])
        rows.append(np.pad(stream.energies, ((0, 0), (0, 1)))[:, nearest])  # block -1 is the padding
    return np.concatenate(rows)
