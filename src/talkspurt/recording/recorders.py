"""Tracks as people have them: separate files, one multi-channel file, or the streams of one container."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from typing import cast

from talkspurt.audio.downmix import Downmix
from talkspurt.audio.samples import Channels
from talkspurt.audio.source import Audio, Source, open_source
from talkspurt.labels.segments import UNNAMED
from talkspurt.results.sources import Track
from talkspurt.support.arrays import Floats
from talkspurt.support.errors import TalkspurtError
from talkspurt.support.names import made_unique

MAX_TRACKS = 64


@dataclass(frozen=True)
class Recorder:
    """Microphones on one clock: `source` has one channel for each of `tracks`."""

    source: Source
    tracks: tuple[Track, ...]


def as_list(audio: Audio | Sequence[Audio]) -> Sequence[Audio]:
    """One input for each recorder. A list of numbers is a single one."""
    several = isinstance(audio, list | tuple) and not (len(audio) and isinstance(audio[0], int | float))
    return cast(Sequence[Audio], audio if several else [audio])


@contextmanager
def open_sources(inputs: Sequence[Audio], sample_rate: float | None, salvage: bool) -> Iterator[list[Source]]:
    """Each file or array, open."""
    _check_count(len(inputs))
    names = [f"track {number}" for number in range(1, len(inputs) + 1)] if inputs[1:] else [UNNAMED]
    with ExitStack() as cleanup:
        yield [
            cleanup.enter_context(open_source(audio, sample_rate, unnamed=name, salvage=salvage))
            for audio, name in zip(inputs, names, strict=True)
        ]


def whole_track(source: Source) -> Track:
    """All channels of a source as one track."""
    return source.track


def as_recorders(sources: Sequence[Source]) -> list[Recorder]:
    """Each source as a recorder. A stereo stream is one microphone, unless it is all there is."""
    alone = sum(len(source.streams) for source in sources) == 1
    recorders: list[Recorder] = []
    for source in sources:
        streams = [_Mono(each) if each.count == 2 and not alone else each for each in source.streams]
        places = [
            (number if len(streams) > 1 else None, channel if stream.count > 1 else None)
            for number, stream in enumerate(streams, 1)
            for channel in range(1, stream.count + 1)
        ]
        before = sum(len(recorder.tracks) for recorder in recorders)
        names = [f"ch{before + number}" for number in range(1, len(places) + 1)]
        if source.file and len(sources) > 1:
            stem = source.stem
            names = [f"{stem}-ch{number}" for number in range(1, len(places) + 1)] if places[1:] else [stem]
        tracks = (
            replace(whole_track(source), name=name, stream=stream, channel=channel)
            for name, (stream, channel) in zip(names, places, strict=True)
        )
        recorders.append(Recorder(replace(source, streams=streams), tuple(tracks)))

    count = sum(len(recorder.tracks) for recorder in recorders)
    _check_count(count)
    if count == 1:
        raise TalkspurtError(
            f"{sources[0].name}: is a single track; telling talkers apart takes at least two microphones "
            '(`detect` finds when anyone speaks; for names, see "One microphone" in docs/transcripts.md)'
        )
    distinct = iter(made_unique(track.name for recorder in recorders for track in recorder.tracks))
    return [
        replace(recorder, tracks=tuple(replace(track, name=next(distinct)) for track in recorder.tracks))
        for recorder in recorders
    ]


def _check_count(count: int) -> None:
    if not count:
        raise TalkspurtError("no tracks were given")
    if count > MAX_TRACKS:
        raise TalkspurtError(f"{count} tracks are more than the limit of {MAX_TRACKS}")


class _Mono:
    """A stereo stream as one channel."""

    count = 1

    def __init__(self, stereo: Channels) -> None:
        self._stereo = stereo

    @property
    def duration(self) -> float:
        return self._stereo.duration

    def blocks(self) -> Iterator[Floats]:
        return map(Downmix(), self._stereo.blocks())
