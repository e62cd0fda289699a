"""All tracks, decoded once and brought onto one clock."""

import logging
import math
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from tempfile import SpooledTemporaryFile

import numpy as np

from talkspurt.activity import Alignment, Track
from talkspurt.audio.spectra import FRAME_STEP
from talkspurt.recording.alignment import align
from talkspurt.recording.frames import Frames, analyse
from talkspurt.recording.recorders import Recorder
from talkspurt.recording.spool import Aligned, Spool, nearest_frames
from talkspurt.speakers.nica import BLOCK_STEP, EnergyMeter
from talkspurt.speakers.survey import BLOCK, Survey, survey
from talkspurt.support.arrays import Floats
from talkspurt.support.errors import TalkspurtError

_IN_MEMORY = 64 << 20  # bytes of frames; more go to temporary files
_log = logging.getLogger("talkspurt")


@dataclass(frozen=True)
class Recording:
    """It lasts from the first track's start until the last track ends."""

    tracks: tuple[Track, ...]
    duration: float
    frames: Frames
    energies: Floats | None  # (tracks, blocks)

    def survey(self) -> Survey:
        """The survey of the frames, unless they show one and the same microphone throughout."""
        found = survey(self.frames)
        if len(found.tracks) == 1 and found.copies.size:
            same = [self.tracks[index] for index in (*found.tracks, *found.copies)]
            files = ", ".join(dict.fromkeys(track.file or "audio" for track in same))
            raise TalkspurtError(
                f"{files}: the tracks {', '.join(track.name for track in same)} are copies of the same sound, "
                "so talkers cannot be told apart (`detect` finds when anyone speaks)"
            )
        if len(found.tracks) == 1:
            only = self.tracks[found.tracks[0]].name
            _log.warning(f"{only} is the single track with speech, so all speech on it counts as one talker's")
        return found


@contextmanager
def read_recording(recorders: Sequence[Recorder], *, aligned: bool, with_energies: bool) -> Iterator[Recording]:
    """Decode each recorder in turn; then, if `aligned`, find its offset and drift."""
    with ExitStack() as cleanup:
        spools, meters = [], [EnergyMeter(len(recorder.tracks)) for recorder in recorders]
        for recorder, meter in zip(recorders, meters, strict=True):
            blocks, tracks = recorder.source.blocks(), len(recorder.tracks)
            file = cleanup.enter_context(SpooledTemporaryFile(_IN_MEMORY // len(recorders)))
            spools.append(Spool(analyse(map(meter, blocks) if with_energies else blocks, tracks), tracks, file))
        places = align(spools) if aligned else [Alignment(), *[Alignment(confidence=0.0)] * len(spools[1:])]
        placed = list(zip(recorders, places, strict=True))
        for (recorder, place), spool in zip(placed, spools, strict=True):
            if (lost := _speech_before(spool, -place.offset)) > 1:
                _log.warning(
                    f"{recorder.source.name} starts {-place.offset:.0f} s before the first track, "
                    f"so {lost:.0f} s of speech are left out; put it first to keep them"
                )
        duration = max(place.end(recorder.source.duration) for recorder, place in placed)
        yield Recording(
            tracks=tuple(replace(track, alignment=place) for recorder, place in placed for track in recorder.tracks),
            duration=duration,
            frames=Aligned(list(zip(spools, places, strict=True)), _count(duration, FRAME_STEP)),
            energies=_aligned_energies(meters, places, _count(duration, BLOCK_STEP)) if with_energies else None,
        )


def _speech_before(frames: Frames, time: float) -> float:
    """Seconds of speech before `time` on the frames' own clock."""
    stop = min(int(time / FRAME_STEP), frames.shape[1])
    parts = (frames.read(start, min(start + BLOCK, stop))["speech"] for start in range(0, stop, BLOCK))
    return FRAME_STEP * sum(int((speech > 0.5).any(axis=0).sum()) for speech in parts)


def _count(duration: float, step: float) -> int:
    return max(math.ceil(duration / step - 1e-6), 1)


def _aligned_energies(meters: Sequence[EnergyMeter], places: Sequence[Alignment], blocks: int) -> Floats:
    rows = []
    for meter, place in zip(meters, places, strict=True):
        own = meter.energies()
        nearest, _ = nearest_frames(place, 0, blocks, BLOCK_STEP, own.shape[1])
        rows.append(np.pad(own, ((0, 0), (0, 1)))[:, nearest])  # block -1 is the padding
    return np.concatenate(rows)
