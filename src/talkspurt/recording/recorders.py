"""Tracks as people have them: separate files, one multi-channel file, or the streams of one container."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from typing import cast

from talkspurt.audio.samples import Channels
from talkspurt.audio.source import Audio, Source, open_source
from talkspurt.labels.segments import UNNAMED
from talkspurt.results.sources import Track
from talkspurt.support.errors import TalkspurtError
from talkspurt.support.names import made_unique

MAX_TRACKS = 64


@dataclass(frozen=True)
class Recorder:
    """The microphones of one source, which share a clock."""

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


def stereo_streams(sources: Sequence[Source]) -> list[Channels]:
    """The streams that may be one stereo microphone or two microphones. One that is all there is must be two."""
    streams = [stream for source in sources for stream in source.streams]
    return [stream for stream in streams if stream.count == 2 and len(streams) > 1]


def as_recorders(sources: Sequence[Source], single: Collection[Channels] | None = None) -> list[Recorder]:
    """Each source as a recorder. Each channel is a track, but for the `single` streams, which are one each.

    Only the sound tells which those are. Without it, the guess is all `stereo_streams`.
    """
    single = stereo_streams(sources) if single is None else single
    recorders: list[Recorder] = []
    for source in sources:
        counts = [1 if stream in single else stream.count for stream in source.streams]
        places = [
            (number if len(counts) > 1 else None, channel if count > 1 else None)
            for number, count in enumerate(counts, 1)
            for channel in range(1, count + 1)
        ]
        before = sum(len(recorder.tracks) for recorder in recorders)
        names = [f"ch{before + number}" for number in range(1, len(places) + 1)]
        if source.file and len(sources) > 1:
            stem = source.stem
            names = [f"{stem}-ch{number}" for number in range(1, len(places) + 1)] if places[1:] else [stem]
        tracks = (
            replace(source.track, name=name, stream=stream, channel=channel)
            for name, (stream, channel) in zip(names, places, strict=True)
        )
        recorders.append(Recorder(source, tuple(tracks)))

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
