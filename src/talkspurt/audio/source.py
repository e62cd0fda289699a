"""Whatever a caller passes as audio, opened as a source of blocks."""

import io
import logging
import math
import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field, replace
from numbers import Integral
from typing import IO, TypeAlias, cast

from numpy.typing import ArrayLike

from talkspurt.audio.array import ArrayChannels
from talkspurt.audio.decoding.content import content_of, standard_input
from talkspurt.audio.decoding.media import MediaFile
from talkspurt.audio.decoding.readers import streams_of
from talkspurt.audio.outline import Outline
from talkspurt.audio.samples import Channels, Recorded, Span, side_by_side
from talkspurt.audio.spectra import MEL_FILTERS, RATE, band_powers, stream_spectra
from talkspurt.labels.segments import UNNAMED
from talkspurt.results.sources import Track
from talkspurt.support import progress
from talkspurt.support.arrays import Floats
from talkspurt.support.errors import TalkspurtError
from talkspurt.support.files import state, unreadable

Audio: TypeAlias = str | os.PathLike[str] | IO[bytes] | ArrayLike
_MOST_LISTED = 50  # missing stretches that a warning names
_log = logging.getLogger("talkspurt")


@dataclass(frozen=True)
class Source:
    """One file or array. `name` is for messages, and `file` is its path if it has one."""

    name: str
    file: str | None
    streams: Sequence[Channels]
    recorded: Sequence[Recorded]  # all streams, whichever of them are heard
    reported: bool = True  # whether reading it counts as progress
    media: MediaFile | None = field(default=None, kw_only=True)  # None for an array
    outline: Outline | None = None

    @property
    def stem(self) -> str:
        return os.path.splitext(os.path.basename(self.file))[0] if self.file else UNNAMED

    @property
    def track(self) -> Track:
        """All of it as one track."""
        if self.file is None:
            return Track(self.stem)
        return Track(self.stem, self.file, path=os.path.abspath(self.file), stamp=state(self.file))

    @property
    def channels(self) -> int:
        return sum(stream.count for stream in self.streams)

    @property
    def duration(self) -> float:
        """Seconds; exact once the blocks have been read to their end."""
        return max(stream.duration for stream in self.streams)

    @property
    def missing(self) -> list[Span]:
        """The sorted (start, end) seconds that salvage found to be lost, once the blocks have been read.

        They are silent. A file that stops short and does not say where it should have ended lacks (duration, inf).
        """
        spans: list[Span] = []
        for start, end in sorted(span for stream in self.recorded for span in stream.missing):
            if spans and start <= spans[-1][1]:
                spans[-1] = spans[-1][0], max(spans[-1][1], end)
            else:
                spans.append((start, end))
        return spans

    def blocks(self) -> Iterator[Floats]:
        """(channels, samples) blocks at RATE, with the channels of all streams in order."""
        samples = 0
        for block in side_by_side([each.blocks() for each in self.streams], [each.count for each in self.streams]):
            samples += block.shape[1]
            if self.reported:
                progress.report(f"Reading {os.path.basename(self.name)}", samples / RATE, self.duration)
            yield block

    def bands(self, filters: Floats = MEL_FILTERS) -> Iterator[Floats]:
        """(channels, frames, bands) powers, a few frames at a time. They also fill `outline`, if there is one."""
        for spectra in stream_spectra(self.blocks()):
            powers = band_powers(spectra, filters)
            if self.outline is not None:
                self.outline.add(powers if filters is MEL_FILTERS else band_powers(spectra))
            yield powers

    def only(self, *, stream: int | None, channel: int | None) -> "Source":
        """One stream, and one channel of each stream; both count from 1, and None means all."""
        streams = self.streams
        if stream is not None:
            streams = [streams[self._index("stream", stream, len(streams))]]
        if channel is not None:
            index = self._index("channel", channel, max(part.count for part in streams))
            streams = [_OneChannel(part, index) for part in streams if index < part.count]
        return replace(self, streams=streams)

    def _index(self, kind: str, number: int, count: int) -> int:
        if not isinstance(number, Integral) or not 1 <= number <= count:
            raise TalkspurtError(f"{self.name}: has no {kind} {number!r}; it has {count}, counted from 1")
        return int(number) - 1


class _OneChannel:
    count = 1

    def __init__(self, whole: Channels, index: int) -> None:
        self._whole, self._index = whole, index

    @property
    def duration(self) -> float:
        return self._whole.duration

    def blocks(self) -> Iterator[Floats]:
        return (block[self._index, None] for block in self._whole.blocks())


def is_file(audio: object) -> bool:
    """Whether `audio` is a path or an open file, as opposed to samples."""
    return isinstance(audio, str | os.PathLike) or hasattr(audio, "read")


@contextmanager
def open_source(
    audio: Audio, sample_rate: float | None, *, salvage: bool = False, unnamed: str = UNNAMED, reported: bool = True
) -> Iterator[Source]:
    """Open a path, `-` for standard input, an open binary file or an array at `sample_rate`.

    An open file is read from its start, and left open. With `salvage`, damage becomes silence instead of an error,
    and a warning lists it when the source is closed.
    """
    if not is_file(audio):
        array = ArrayChannels(cast(ArrayLike, audio), sample_rate, unnamed)
        yield Source(unnamed, None, [array], [array])
        return

    given = audio if isinstance(audio, str | os.PathLike) else getattr(audio, "name", None)
    path = os.fspath(given) if isinstance(given, str | os.PathLike) else None
    name = unnamed if path is None else path
    if piped := is_standard_input(audio):
        path, name = None, "standard input"
    with ExitStack() as cleanup:
        try:
            if piped:
                content = standard_input()
            else:
                file = cleanup.enter_context(open(name, "rb")) if audio is given else cast(IO[bytes], audio)
                if isinstance(file, io.TextIOBase):
                    raise TalkspurtError(f"{name}: is open as text; open it with mode 'rb'")
                content = content_of(file, cleanup)
            streams = streams_of(media := MediaFile(content, name, salvage))
        except (OSError, ValueError) as error:
            raise unreadable(name, error) from error
        yield (source := Source(name, path, streams, streams, reported, media=media))
    if source.missing:
        _log.warning(f"{name}: salvaged; the sound is missing {_listed(source.missing)}")


def is_standard_input(audio: object) -> bool:
    if isinstance(audio, str | os.PathLike):
        return os.fspath(audio) == "-"
    return audio is not None and audio is getattr(sys.stdin, "buffer", None)


def _listed(spans: list[Span]) -> str:
    parts = [f"from {start:.2f} " + ("s on" if math.isinf(end) else f"to {end:.2f} s") for start, end in spans]
    more = f", and in {len(parts) - _MOST_LISTED} more places" if len(parts) > _MOST_LISTED else ""
    return ", ".join(parts[:_MOST_LISTED]) + more
