"""`utterances`: live audio, cut into what is said."""

import math
from collections import deque
from collections.abc import AsyncIterable, AsyncIterator, Iterable, Iterator
from typing import Any, NamedTuple, overload

import numpy as np

from talkspurt.audio.encodings import Encoding
from talkspurt.audio.playback import PairDecoder
from talkspurt.audio.raw import Chunk, Decoder
from talkspurt.labels.rules import SegmentRules
from talkspurt.speech.live.events import Event
from talkspurt.speech.live.stream import Stream
from talkspurt.speech.methods import LIVE_DEFAULTS
from talkspurt.support.arrays import Floats
from talkspurt.support.errors import TalkspurtError

_Item = Chunk | tuple[Chunk, Chunk | None]
PAD, LONGEST = 0.3, 30.0  # seconds
_LATE = 0.2  # seconds by which an event can come later than the rules alone make it


class Utterance(NamedTuple):
    """`audio` holds the stream's own samples from `start` to `end` seconds, as float32."""

    start: float
    end: float
    audio: Floats


class Listener:
    """A `Stream` that keeps the audio which its events refer to. The arguments are those of `utterances`."""

    def __init__(
        self,
        sample_rate: float,
        *,
        encoding: Encoding = "s16le",
        pad: float = PAD,
        max_speech: float = LONGEST,
        **options: Any,
    ) -> None:
        SegmentRules(pad=pad, max_speech=max_speech)
        self.stream, self._decode, self._rate = Stream(sample_rate, **options), Decoder(encoding), sample_rate
        self._decode_pair = PairDecoder(self._decode, encoding)
        rules = LIVE_DEFAULTS.overridden(**{name: options.get(name) for name in ("min_speech", "min_silence")})
        self._lead, self._trail, self._longest = pad, min(pad, rules.min_silence), max_speech
        self._undecided = rules.min_speech + rules.min_silence + _LATE  # the newest seconds, which events may yet claim
        self._chunks: deque[Floats] = deque()
        self._first = 0  # the number of the oldest sample that is kept
        self._start: float | None = None  # of the open utterance
        self._given = 0.0  # seconds that earlier utterances hold

    def push(self, chunk: Chunk, playback: Chunk | None = None) -> tuple[list[Event], list[Utterance]]:
        """The events that the chunk settles, and the utterances that it completes."""
        samples, played = (self._decode(chunk), None) if playback is None else self._decode_pair(chunk, playback)
        events = self.stream.push(samples, playback=played)
        if samples.size:
            self._chunks.append(samples.copy())  # callers reuse their buffers
        return events, self._after(events)

    def flush(self) -> tuple[list[Event], list[Utterance]]:
        events = self.stream.flush()
        return events, self._after(events)

    def so_far(self) -> Floats:
        """The audio of the open utterance."""
        return self._between(self.stream.time if self._start is None else self._start, self.stream.time)

    def _after(self, events: list[Event]) -> list[Utterance]:
        found = []
        for kind, time in events:
            if kind == "start":
                self._start = max(time - self._lead, self._given)
            else:
                found += [*self._overlong(time), self._taken(min(time + self._trail, self.stream.time))]
                self._start = None
        found += self._overlong(self.stream.time - self._undecided)
        needed = self.stream.time - self._undecided - self._lead if self._start is None else self._start
        while len(self._chunks) > 1 and self._first + self._chunks[0].shape[-1] < needed * self._rate:
            self._first += self._chunks.popleft().shape[-1]
        return found

    def _overlong(self, reached: float) -> list[Utterance]:
        """The full-length parts of the open utterance, whose speech is known to have `reached` this time."""
        found = []
        while self._start is not None and reached + self._trail > self._start + self._longest:
            if self._start + self._longest >= self.stream.time:
                break
            found.append(self._taken(self._start + self._longest))
        return found

    def _taken(self, end: float) -> Utterance:
        assert self._start is not None
        start, self._start, self._given = self._start, end, end
        return Utterance(round(start, 6), round(end, 6), self._between(start, end))

    def _between(self, start: float, end: float) -> Floats:
        first, stop = (math.floor(time * self._rate + 0.5) - self._first for time in (start, end))
        flat = self._chunks[0].ndim == 1
        samples = np.concatenate([np.atleast_2d(each) for each in self._chunks], axis=1)[:, first:stop].copy()
        return samples[0] if flat else samples


@overload
def utterances(chunks: AsyncIterable[_Item], sample_rate: float = ..., **options: Any) -> AsyncIterator[Utterance]: ...
@overload
def utterances(chunks: Iterable[_Item], sample_rate: float = ..., **options: Any) -> Iterator[Utterance]: ...
def utterances(
    chunks: Iterable[_Item] | AsyncIterable[_Item],
    sample_rate: float = 16000,
    *,
    with_playback: bool = False,
    **options: Any,
) -> Iterator[Utterance] | AsyncIterator[Utterance]:
    """Each utterance with its audio, as soon as it has ended. Use `async for` if `chunks` is asynchronous.

    Args:
        chunks: What `Stream.push` takes.
        sample_rate: In hertz.
        with_playback: `chunks` gives pairs instead: a chunk, and its `playback` or None.
        options: Those of `Stream`, and two more. `pad` is the seconds of lead-in, by default 0.3. As much follows
            the speech, up to `min_silence`, so that nothing is delayed. An utterance is cut at `max_speech`
            seconds, by default 30, and goes on in the next.
    """
    listener = Listener(sample_rate, **options)

    def completed(item: Any) -> list[Utterance]:
        if with_playback and not (isinstance(item, tuple | list) and len(item) == 2):
            raise TalkspurtError(f"utterances: with_playback needs (chunk, playback) pairs, not {type(item).__name__}")
        return (listener.push(*item) if with_playback else listener.push(item))[1]

    def plain(source: Iterable[_Item]) -> Iterator[Utterance]:
        for item in source:
            yield from completed(item)
        yield from listener.flush()[1]

    async def waiting(source: AsyncIterable[_Item]) -> AsyncIterator[Utterance]:
        async for item in source:
            for utterance in completed(item):
                yield utterance
        for utterance in listener.flush()[1]:
            yield utterance

    return waiting(chunks) if isinstance(chunks, AsyncIterable) else plain(chunks)
