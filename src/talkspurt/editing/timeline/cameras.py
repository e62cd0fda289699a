"""Cameras: whom each one shows, and where its sound puts it on the tracks' clock."""

import logging
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import cache
from typing import NamedTuple

from talkspurt.audio.downmix import Downmix
from talkspurt.audio.source import Source
from talkspurt.audio.spectra import FRAME_STEP
from talkspurt.editing.timeline.cutting import Footage
from talkspurt.editing.timeline.media import describe
from talkspurt.recording import clocks
from talkspurt.recording.alignment import find_clock
from talkspurt.recording.alignment.matches import MAX_OFFSET
from talkspurt.recording.frames import Frames, analyse
from talkspurt.recording.labelled import Labelled
from talkspurt.recording.placed import in_mono
from talkspurt.recording.spool import Aligned, Spool
from talkspurt.results.alignment import Alignment
from talkspurt.results.result import Result
from talkspurt.support.arrays import Floats
from talkspurt.support.errors import TalkspurtError
from talkspurt.support.names import loosely
from talkspurt.support.temporary import temporary_file

_IN_MEMORY = 8 << 20  # bytes of one sound's frames; more go to a temporary file
_OVERLAP = 60  # seconds between the searches for a camera's start, so that drift carries none out of both
_log = logging.getLogger("talkspurt")


class Camera(NamedTuple):
    """An open video, with the `names` that it was given for. A `wide` one shows everybody."""

    source: Source
    names: tuple[str, ...]
    wide: bool

    @property
    def title(self) -> str:
        return "wide" if self.wide else ", ".join(self.names)

    def check_picture(self) -> None:
        if describe(self.source).picture is None:
            raise TalkspurtError(f"{self.source.name}: has no picture, so it cannot be a camera")

    def meant(self, known: Sequence[str]) -> list[str]:
        """Those of the `known` names that its own stand for, in whichever letter case they were typed."""
        spellings = {loosely(name): name for name in reversed(known)}
        for name in self.names:
            if loosely(name) not in spellings:
                raise TalkspurtError(
                    f"{self.source.name}: is given as the camera of {name!r}, but no speaker or track has that name; "
                    f"choose from {', '.join(dict.fromkeys(known))}"
                )
        return [name if name in known else spellings[loosely(name)] for name in self.names]

    def talkers(self, result: Result) -> set[str]:
        """The speakers that it is on. The name of a track stands for those who are nearest to it."""
        speakers = result.labels.speakers
        names = self.meant([*speakers, *(track.name for track in result.sources.tracks)])
        tracks = set(names) - set(speakers)
        near = {speaker for speaker, track in result.sources.nearest(speakers).items() if track.name in tracks}
        return near | (set(names) & set(speakers))


def synchronise(cameras: Sequence[Camera], labelled: Labelled) -> list[Footage]:
    """Each camera's picture on the clock of `labelled`."""
    nearest = labelled.result.sources.nearest(labelled.result.labels.speakers)
    tracks = {each.track.name: each for each in labelled.tracks}
    voices = tuple(name for name, (_, track) in tracks.items() if track in nearest.values()) or tuple(tracks)
    with ExitStack() as cleanup:

        @cache
        def mix_of(names: tuple[str, ...]) -> Frames:
            blocks = in_mono([tracks[name] for name in names], "Listening to the tracks")
            return _analysed((block.sum(axis=0, keepdims=True) for block in blocks), cleanup)

        def placed(camera: Camera) -> tuple[Source, Alignment]:
            for each in labelled.placed:
                if os.path.samefile(each.source.name, camera.source.name):  # its sound is one of the tracks
                    return each.source, each.tracks[0].alignment
            # In a room a camera hears everyone, and in a call only its own talker.
            own = [nearest[talker].name for talker in sorted(camera.talkers(labelled.result)) if talker in nearest]
            choices = list(dict.fromkeys([voices, *((name,) for name in (*own, *voices))]))
            return camera.source, _matched(camera.source, lambda: map(mix_of, choices))

        found = []
        for camera in cameras:
            source, place = placed(camera)
            media = describe(source)
            found.append(Footage(camera.title, media, media.video, place, source.missing))
        return found


def _matched(camera: Source, references: Callable[[], Iterable[Frames]]) -> Alignment:
    """Its place against the first of the references that shares its sound."""
    for blocks in _sounds(camera):
        with ExitStack() as cleanup:
            heard = _analysed(blocks, cleanup)
            for reference in references():
                if place := place_on(reference, heard, f"Synchronising {os.path.basename(camera.name)}"):
                    _log.info(f"{camera.name}: {clocks.describe(place)}")
                    return place
    raise TalkspurtError(f"{camera.name}: its sound matches none of the tracks, so it cannot be synchronised")


def place_on(reference: Frames, camera: Frames, stage: str) -> Alignment | None:
    """A camera's later files may start hours in, which is further than one search reaches."""
    reach = round(MAX_OFFSET / FRAME_STEP)
    for first in range(0, reference.shape[1], reach - round(_OVERLAP / FRAME_STEP)):
        length, start = min(reference.shape[1] - first, camera.shape[1] + 2 * reach), first * FRAME_STEP
        if place := find_clock(Aligned([(reference, Alignment(-start))], length), camera, stage):
            drops = tuple((time + start, lost) for time, lost in place.drops)
            return replace(place, offset=place.offset + start, drops=drops)
    return None


def _sounds(source: Source) -> Iterator[Iterable[Floats]]:
    """All channels together, and then each alone: another one may carry a timecode's buzz."""
    yield map(Downmix(), source.blocks())
    for row in range(source.channels if source.channels > 1 else 0):
        yield (block[row, None] for block in source.blocks())


def _analysed(blocks: Iterable[Floats], cleanup: ExitStack) -> Frames:
    return Spool(analyse(blocks, 1), 1, cleanup.enter_context(temporary_file(_IN_MEMORY)))
