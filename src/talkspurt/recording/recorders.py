"""Tracks as people have them: separate files, one multi-channel file, or the streams of one container."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from typing import cast

import numpy as np

from talkspurt.activity import Track
from talkspurt.audio.samples import Channels
from talkspurt.audio.source import Audio, Source, open_source
from talkspurt.support.arrays import Floats
from talkspurt.support.errors import TalkspurtError

MAX_TRACKS = 64
_OPPOSED = -0.5  # correlation below which two channels are in opposite phase


@dataclass(frozen=True)
class Recorder:
    """Microphones on one clock: `source` has one channel for each of `tracks`."""

    source: Source
    tracks: tuple[Track, ...]


@contextmanager
def open_recorders(audio: Audio | Sequence[Audio], sample_rate: float | None) -> Iterator[list[Recorder]]:
    """Each file or array as a recorder. A stereo stream is one microphone, unless it is all there is."""
    inputs = as_list(audio)
    several = inputs is audio
    _check_count(len(inputs))
    with ExitStack() as cleanup:
        sources = [
            cleanup.enter_context(open_source(each, sample_rate, unnamed=f"track {number}" if several else "audio"))
            for number, each in enumerate(inputs, 1)
        ]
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
            tracks = (Track(name, source.file, *place) for name, place in zip(names, places, strict=True))
            recorders.append(Recorder(replace(source, streams=streams), tuple(tracks)))

        count = sum(len(recorder.tracks) for recorder in recorders)
        _check_count(count)
        if count == 1:
            raise TalkspurtError(
                f"{sources[0].name}: is a single track; telling talkers apart takes at least two microphones "
                "(`detect` finds when anyone speaks)"
            )
        distinct = iter(made_unique(track.name for recorder in recorders for track in recorder.tracks))
        yield [
            replace(recorder, tracks=tuple(replace(track, name=next(distinct)) for track in recorder.tracks))
            for recorder in recorders
        ]


def as_list(audio: Audio | Sequence[Audio]) -> Sequence[Audio]:
    """One input for each recorder. A list of numbers is a single one."""
    several = isinstance(audio, list | tuple) and not (len(audio) and isinstance(audio[0], int | float))
    return cast(Sequence[Audio], audio if several else [audio])


def made_unique(names: Iterable[str], key: Callable[[str], str] = str) -> list[str]:
    """The names, with -2, -3 and so on after those whose `key` would repeat."""
    names, unique = list(names), []
    given, uses = set(map(key, names)), Counter[str]()
    for name in names:
        own = key(name)
        uses[own] += 1
        while uses[own] > 1 and f"{own}-{uses[own]}" in given:
            uses[own] += 1
        unique.append(name if uses[own] == 1 else f"{name}-{uses[own]}")
    return unique


def _check_count(count: int) -> None:
    if not count:
        raise TalkspurtError("no tracks were given")
    if count > MAX_TRACKS:
        raise TalkspurtError(f"{count} tracks are more than the limit of {MAX_TRACKS}")


class _Mono:
    """A stereo stream as one channel. Channels of opposite phase are subtracted, or they would cancel."""

    count = 1

    def __init__(self, stereo: Channels) -> None:
        self._stereo = stereo

    @property
    def duration(self) -> float:
        return self._stereo.duration

    def blocks(self) -> Iterator[Floats]:
        products = np.zeros((2, 2))
        for block in self._stereo.blocks():
            slopes = np.diff(block)  # blind to a DC offset
            products += slopes @ slopes.T
            opposed = products[0, 1] < _OPPOSED * np.sqrt(products[0, 0] * products[1, 1])
            yield (block[:1] - block[1:] if opposed else block[:1] + block[1:]) / 2
