"""`Stream` and `push_all`: speech events from live audio."""

import math
from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from talkspurt.audio.encodings import Encoding
from talkspurt.audio.live import BINS, LiveFrames
from talkspurt.audio.raw import Chunk, Decoder
from talkspurt.audio.spectra import FRAME_STEP
from talkspurt.labels.rules import LIVE_RULES, takes_rules
from talkspurt.speech.foreground import NearTalker
from talkspurt.speech.live.events import Event, Events
from talkspurt.speech.live.network import FOREGROUND, LAG, LEVEL, POWER, SPEECH, STEP, OneStream, step_together
from talkspurt.speech.methods import LIVE_DEFAULTS
from talkspurt.support.arrays import Floats
from talkspurt.support.errors import TalkspurtError

_SILENCE = 1e-25  # a step's mean power; below this lies only the rounding error of digital silence
_BATCH = 64  # streams in one run of the network, so that their spectra stay in the cache


class Stream:
    """Finds speech in audio as it arrives. The events do not depend on how the audio is cut into chunks.

    One stream belongs to one thread at a time; separate streams share no state.

    Args:
        sample_rate: In hertz.
        encoding: Of chunks that come as bytes: "s16le", "s32le", "f32le", "u8", "mulaw" or "alaw".
        foreground: Count only the near talker. Once they have spoken, far quieter voices are left out.
        rules: See `SegmentRules`. A start is reported once `min_speech` has passed,
            and an end once `min_silence` has. None leaves the default.
    """

    @takes_rules(*LIVE_RULES)
    def __init__(
        self,
        sample_rate: float = 16000,
        *,
        encoding: Encoding = "s16le",
        foreground: bool = False,
        **rules: float | None,
    ) -> None:
        if unknown := rules.keys() - LIVE_RULES:
            raise TypeError(f"unexpected keyword argument {min(unknown)!r}")
        self._decode, self._frames, self._network = Decoder(encoding), LiveFrames(sample_rate, STEP), OneStream()
        self._events = Events(LIVE_DEFAULTS.overridden(**rules), first_frame=-LAG)
        self._near = NearTalker(STEP * FRAME_STEP) if foreground else None
        self._newest, self._silent = -math.inf, True  # as of the last step

    @property
    def probability(self) -> float:
        """The probability of speech in the newest frame."""
        span, log_odds = self._frames.newest(), self._newest
        if span is not None:  # between two steps, so the network takes one on trial
            self._transform(span)
            log_odds = self._log_odds(self._network.step(remember=False), remember=False)[STEP]
        return 0.5 + 0.5 * math.tanh(log_odds / 2)

    @property
    def speaking(self) -> bool:
        """Whether the last event was a start."""
        return self._events.speaking

    @property
    def time(self) -> float:
        """Seconds of audio pushed so far."""
        return self._frames.seconds

    def push(self, chunk: Chunk) -> list[Event]:
        """Take the next audio, and return the events that it settles.

        `chunk` is a (samples,) or (channels, samples) array of any type and length, or bytes of one channel.
        """
        events: list[Event] = []
        for span in self._frames.push(self._decode(chunk)):
            self._transform(span)
            self._settle(self._network.step(), events)
        return events

    def flush(self) -> list[Event]:
        """Close the open segment, if there is one. Audio pushed afterwards goes on from the same time."""
        return self._events.close(self.time)

    def _transform(self, span: Floats) -> None:
        """Give the network the magnitudes of a step. Channels are averaged as powers."""
        spectra, magnitudes = self._frames.spectra(span), self._network.magnitudes
        if spectra.shape == magnitudes.shape:
            np.abs(spectra, magnitudes)
        else:
            powers = np.square(np.abs(spectra))
            np.sqrt(powers[0] if len(powers) == 1 else powers.mean(axis=0), magnitudes[0, :, : spectra.shape[2]])

    def _settle(self, scores: list[float], events: list[Event]) -> None:
        log_odds = self._log_odds(scores, remember=True)
        self._newest, self._silent = log_odds.pop(), scores[POWER] < _SILENCE
        self._events.add(log_odds, events)

    def _log_odds(self, scores: list[float], *, remember: bool) -> list[float]:
        """Of the frames that a step decides, and of its newest."""
        if self._silent and scores[POWER] < _SILENCE:
            return [-math.inf] * (STEP + 1)
        if self._near is None:
            return scores[SPEECH]
        log_odds, level = scores[FOREGROUND], scores[LEVEL] + math.log(scores[POWER] + _SILENCE)
        limit = self._near.hear(level, min(log_odds)) if remember else self._near.limit(level)
        return [min(each, limit) for each in log_odds]


def push_all(streams: Sequence[Stream], chunks: Sequence[Chunk]) -> list[list[Event]]:
    """Push a chunk to each stream, and return the events of each. Many streams are far quicker so than one by one.

    The streams may differ in every option, and the chunks in length. If one chunk is refused, none is taken.
    """
    found: list[list[Event]] = [[] for _ in streams]
    due = [
        (stream, iter(spans), events)
        for stream, samples, events in zip(streams, _decoded(streams, chunks), found, strict=True)
        if (spans := stream._frames.push(samples))
    ]
    while due:  # a long chunk holds several steps
        by_rate: dict[float, list[tuple[Stream, Floats, list[Event]]]] = defaultdict(list)
        stepping, due = due, []
        for each in stepping:
            stream, spans, events = each
            if (span := next(spans, None)) is None:
                continue
            due.append(each)
            if len(span) == 1:
                by_rate[stream._frames.rate].append((stream, span, events))
            else:
                stream._transform(span)
                stream._settle(stream._network.step(), events)
        for alike in by_rate.values():
            for first in range(0, len(alike), _BATCH):
                _step_together(*zip(*alike[first : first + _BATCH], strict=True))
    return found


def _decoded(streams: Sequence[Stream], chunks: Sequence[Chunk]) -> list[Floats]:
    if len(streams) != len(chunks):
        raise TalkspurtError(f"push_all: {len(streams)} streams need as many chunks, not {len(chunks)}")
    if len(set(streams)) != len(streams):
        raise TalkspurtError("push_all: a stream is given twice")
    rests, decoded = [stream._decode.rest for stream in streams], []
    try:
        for stream, chunk in zip(streams, chunks, strict=True):
            decoded.append(stream._decode(chunk))
    except TalkspurtError as error:
        for stream, rest in zip(streams, rests, strict=True):
            stream._decode.rest = rest
        raise TalkspurtError(f"push_all, chunk {len(decoded)}: {error}") from error
    return decoded


def _step_together(streams: Sequence[Stream], spans: Sequence[Floats], events: Sequence[list[Event]]) -> None:
    """For streams of one channel at one rate."""
    spectra = streams[0]._frames.spectra(np.concatenate(spans))
    magnitudes = np.zeros((len(streams), STEP, BINS), np.float32)
    np.abs(spectra, magnitudes[..., : spectra.shape[2]])
    all_scores = step_together([stream._network for stream in streams], magnitudes)
    for stream, scores, own in zip(streams, all_scores, events, strict=True):
        stream._settle(scores, own)
