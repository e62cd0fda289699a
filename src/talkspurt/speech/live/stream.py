"""`Stream` and `push_all`: speech events from live audio."""

import math
from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from talkspurt.audio.encodings import Encoding
from talkspurt.audio.live import BINS, LiveFrames
from talkspurt.audio.playback import PairDecoder
from talkspurt.audio.raw import Chunk, Decoder
from talkspurt.audio.spectra import FRAME_STEP
from talkspurt.labels.rules import LIVE_RULES, takes_rules
from talkspurt.speech.foreground import NearTalker
from talkspurt.speech.live.echo.guard import EchoGuard, probability
from talkspurt.speech.live.events import Event, Events
from talkspurt.speech.live.network import FOREGROUND, LAG, LEVEL, POWER, SPEECH, STEP, OneStream, step_together
from talkspurt.speech.methods import LIVE_DEFAULTS
from talkspurt.support.arrays import Complexes, Floats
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
        self._decode_pair = PairDecoder(self._decode, encoding)
        self._echo: EchoGuard | None = None  # until the first playback
        self._newest, self._silent = -math.inf, True  # as of the last step

    @property
    def probability(self) -> float:
        """The probability of speech in the newest frame. While an echo may come, it changes only every 64 ms."""
        span, log_odds = self._frames.newest(), self._newest
        if span is not None and not (self._echo and self._echo.awake):  # between two steps, so take one on trial
            self._transform(span)
            log_odds = self._log_odds(self._network.step(remember=False), remember=False)[STEP]
        return probability(log_odds)

    @property
    def speaking(self) -> bool:
        """Whether the last event was a start."""
        return self._events.speaking

    @property
    def time(self) -> float:
        """Seconds of audio pushed so far."""
        return self._frames.seconds

    def push(self, chunk: Chunk, *, playback: Chunk | None = None) -> list[Event]:
        """Take the next audio, and return the events that it settles.

        `chunk` is a (samples,) or (channels, samples) array of any type and length, or bytes of one channel.
        `playback` is what a loudspeaker was sent meanwhile, in any of those forms and with as many samples. Its echo
        then does not count as speech. None stands for silence.
        """
        if playback is None:
            samples = self._decode(chunk)
        else:
            samples, played = self._decode_pair(chunk, playback)
            self._play(played)
        events: list[Event] = []
        for span in self._frames.push(samples):
            self._step(span, events)
        return events

    def flush(self) -> list[Event]:
        """Close the open segment, if there is one. Audio pushed afterwards goes on from the same time."""
        return self._events.close(self.time)

    def _play(self, played: Floats) -> None:
        self._echo = self._echo or EchoGuard(self._frames)
        self._echo.add(played)

    def _transform(self, span: Floats) -> Complexes:
        """Give the network the magnitudes of a step, and return its spectra. Channels are averaged as powers."""
        spectra, magnitudes = self._frames.spectra(span), self._network.magnitudes
        if spectra.shape == magnitudes.shape:
            np.abs(spectra, magnitudes)
        else:
            powers = np.square(np.abs(spectra))
            np.sqrt(powers[0] if len(powers) == 1 else powers.mean(axis=0), magnitudes[0, :, : spectra.shape[2]])
        return spectra

    def _step(self, span: Floats, events: list[Event]) -> None:
        spectra = self._transform(span)
        if self._echo:
            self._echo.step(spectra)
        self._settle(self._network.step(), events)

    def _settle(self, scores: list[float], events: list[Event]) -> None:
        log_odds = self._log_odds(scores, remember=True)
        self._newest, self._silent = log_odds.pop(), scores[POWER] < _SILENCE
        self._events.add(log_odds, events)

    def _log_odds(self, scores: list[float], *, remember: bool) -> list[float]:
        """Of the frames that a step decides, and of its newest."""
        if self._silent and scores[POWER] < _SILENCE:
            return [-math.inf] * (STEP + 1)
        log_odds, echo = scores[SPEECH if self._near is None else FOREGROUND], self._echo
        if echo:
            log_odds = echo.corrected(log_odds)
        if self._near is None:
            return log_odds
        level = scores[LEVEL] + math.log(scores[POWER] + _SILENCE)
        learning = remember and not (echo and echo.audible > 0.5)  # the agent must not become the near talker
        limit = self._near.hear(level, min(log_odds)) if learning else self._near.limit(level)
        return [min(each, limit) for each in log_odds]


def push_all(
    streams: Sequence[Stream], chunks: Sequence[Chunk], *, playbacks: Sequence[Chunk | None] | None = None
) -> list[list[Event]]:
    """Push a chunk to each stream, and return the events of each. Many streams are far quicker so than one by one.

    The streams may differ in every option, and the chunks in length. If one chunk is refused, none is taken.
    `playbacks` holds the `playback` of each chunk, or None.
    """
    found: list[list[Event]] = [[] for _ in streams]
    due = [
        (stream, iter(spans), events)
        for stream, samples, events in zip(streams, _decoded(streams, chunks, playbacks), found, strict=True)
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
                stream._step(span, events)
        for alike in by_rate.values():
            for first in range(0, len(alike), _BATCH):
                _step_together(*zip(*alike[first : first + _BATCH], strict=True))
    return found


def _decoded(
    streams: Sequence[Stream], chunks: Sequence[Chunk], playbacks: Sequence[Chunk | None] | None
) -> list[Floats]:
    """The samples of each chunk. Once all is known to be good, the streams are given their playback."""
    playbacks = [None] * len(streams) if playbacks is None else playbacks
    for name, given in (("chunks", chunks), ("playbacks", playbacks)):
        if len(streams) != len(given):
            raise TalkspurtError(f"push_all: {len(streams)} streams need as many {name}, not {len(given)}")
    if len(set(streams)) != len(streams):
        raise TalkspurtError("push_all: a stream is given twice")
    rests, decoded, playing = [stream._decode.rest for stream in streams], [], []
    try:
        for stream, chunk, playback in zip(streams, chunks, playbacks, strict=True):
            if playback is None:
                decoded.append(stream._decode(chunk))
            else:
                samples, played = stream._decode_pair(chunk, playback)
                decoded.append(samples)
                playing.append((stream, played))
    except TalkspurtError as error:
        for stream, rest in zip(streams, rests, strict=True):
            stream._decode.rest = rest
        raise TalkspurtError(f"push_all, chunk {len(decoded)}: {error}") from error
    for stream, played in playing:
        stream._play(played)
    return decoded


def _step_together(streams: Sequence[Stream], spans: Sequence[Floats], events: Sequence[list[Event]]) -> None:
    """For streams of one channel at one rate."""
    spectra = streams[0]._frames.spectra(np.concatenate(spans))
    magnitudes = np.zeros((len(streams), STEP, BINS), np.float32)
    np.abs(spectra, magnitudes[..., : spectra.shape[2]])
    all_scores = step_together([stream._network for stream in streams], magnitudes)
    for row, (stream, scores, own) in enumerate(zip(streams, all_scores, events, strict=True)):
        if stream._echo:
            stream._echo.step(spectra[row : row + 1])
        stream._settle(scores, own)
