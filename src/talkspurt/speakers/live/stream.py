"""`SpeakerStream`: who speaks in live audio, from a microphone for each person."""

from collections.abc import Sequence
from numbers import Integral
from typing import Literal, NamedTuple

import numpy as np

from talkspurt.audio.encodings import Encoding
from talkspurt.audio.live import LiveFrames
from talkspurt.audio.raw import NAME, Chunk, Decoder
from talkspurt.audio.samples import as_samples
from talkspurt.labels.rules import LIVE_RULES, takes_rules
from talkspurt.maths.logistic import sigmoid
from talkspurt.speakers.live.evidence import LAG
from talkspurt.speakers.live.network import Network
from talkspurt.speakers.live.rules import LIVE_SPEAKER_RULES
from talkspurt.speakers.live.tracks import STEP
from talkspurt.speakers.naming import check_names
from talkspurt.speech.live.events import Event, Events
from talkspurt.support.arrays import Floats
from talkspurt.support.errors import TalkspurtError

TRACKS = range(2, 17)  # every pair is compared, so the work grows with the square
LOWEST_RATE = 8000  # Hz; phases are compared up to 4 kHz


class SpeakerEvent(NamedTuple):
    """`speaker` starts or stops speaking, `time` seconds into the stream."""

    kind: Literal["start", "end"]
    time: float
    speaker: str


class SpeakerStream:
    """Finds who speaks in audio as it arrives. Each person has a track, which may hear everyone, and all share a clock.

    The events do not depend on how the audio is cut into chunks. One stream belongs to one thread at a time; separate
    streams share no state.

    Args:
        sample_rate: In hertz, 8000 or more.
        names: One for each of 2 to 16 tracks. By default "ch1", "ch2" and so on.
        channels: The number of tracks, if there are no `names`. Only bytes need it; the first array shows it.
        encoding: Of chunks that come as bytes: "s16le", "s32le", "f32le", "u8", "mulaw" or "alaw".
        rules: See `SegmentRules`. A start is reported once `min_speech` has passed,
            and an end once `min_silence` has. None leaves the default.
    """

    @takes_rules(*LIVE_RULES)
    def __init__(
        self,
        sample_rate: float = 16000,
        *,
        names: Sequence[str] | None = None,
        channels: int | None = None,
        encoding: Encoding = "s16le",
        **rules: float | None,
    ) -> None:
        if unknown := rules.keys() - LIVE_RULES:
            raise TypeError(f"unexpected keyword argument {min(unknown)!r}")
        self._rules, self._frames = LIVE_SPEAKER_RULES.overridden(**rules), LiveFrames(sample_rate, STEP)
        if sample_rate < LOWEST_RATE:
            raise TalkspurtError(f"{NAME}: telling who speaks needs {LOWEST_RATE} Hz or more, not {sample_rate:g} Hz")
        self._encoding, self._decode = encoding, Decoder(encoding)
        self._events: dict[str, Events] = {}
        self._newest = np.empty(0, np.float32)
        given = check_names(names)
        if given and channels not in (None, len(given)):
            raise TalkspurtError(f"{NAME}: {channels} channels need a name each, not {', '.join(given)}")
        if given or channels is not None:
            self._start(len(given) if given else channels, given)

    @property
    def names(self) -> tuple[str, ...]:
        """Of the tracks, in order. Empty until their number is known."""
        return tuple(self._events)

    @property
    def probabilities(self) -> dict[str, float]:
        """For each person, the probability that they speak at the end of the last step of 64 ms."""
        return dict(zip(self._events, sigmoid(self._newest).tolist(), strict=True))

    @property
    def speaking(self) -> tuple[str, ...]:
        """Those whose last event was a start."""
        return tuple(name for name, events in self._events.items() if events.speaking)

    @property
    def time(self) -> float:
        """Seconds of audio pushed so far."""
        return self._frames.seconds

    def push(self, chunk: Chunk) -> list[SpeakerEvent]:
        """Take the next audio, and return the events that it settles.

        `chunk` is a (tracks, samples) array of any type and length, or bytes in which the tracks are interleaved.
        """
        found: list[SpeakerEvent] = []
        for span in self._frames.push(self._samples(chunk)):
            decided, self._newest = self._network.step(self._frames.spectra(span))
            for (name, events), log_odds in zip(self._events.items(), decided.tolist(), strict=True):
                settled: list[Event] = []
                events.add(log_odds, settled)
                found += (SpeakerEvent(*event, name) for event in settled)
        return found

    def flush(self) -> list[SpeakerEvent]:
        """Close every open segment. Audio pushed afterwards goes on from the same time, with all that was learned."""
        return [SpeakerEvent(*end, name) for name, events in self._events.items() for end in events.close(self.time)]

    def _samples(self, chunk: Chunk) -> Floats:
        if isinstance(chunk, bytes | bytearray | memoryview):
            if not self._events:
                raise TalkspurtError(f"{NAME}: bytes do not show how many tracks they hold; give names or channels")
        elif (chunk := as_samples(chunk, NAME)).size and not (chunk.ndim == 2 and len(chunk) == len(self._events)):
            self._check_first(chunk.shape)
            Decoder()(chunk)  # a refused chunk must not settle the number of tracks
            self._start(len(chunk), None)
        return self._decode(chunk)

    def _check_first(self, shape: tuple[int, ...]) -> None:
        """Refuse a shape that differs from the stream's, unless it is the first and could be (tracks, samples)."""
        if len(shape) != 2:
            raise TalkspurtError(f"{NAME}: shape {shape} is not (tracks, samples); `Stream` takes one track")
        if shape[1] == len(self._events) or shape[0] > TRACKS[-1] >= shape[1]:
            raise TalkspurtError(f"{NAME}: shape {shape} is not (tracks, samples); transpose it")
        if self._events:
            raise TalkspurtError(f"{NAME}: shape {shape} is not ({len(self._events)} tracks, samples)")

    def _start(self, tracks: object, names: list[str] | None) -> None:
        if not isinstance(tracks, Integral) or (count := int(tracks)) not in TRACKS:
            raise TalkspurtError(f"{NAME}: telling who speaks needs {TRACKS[0]} to {TRACKS[-1]} tracks, not {tracks!r}")
        self._decode, self._network = Decoder(self._encoding, count), Network(count)
        self._newest = np.full(count, -np.inf, np.float32)
        for name in names or [f"ch{number + 1}" for number in range(count)]:
            self._events[name] = Events(self._rules, first_frame=-LAG * STEP)
