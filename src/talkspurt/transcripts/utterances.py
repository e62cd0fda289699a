"""The parts of one voice in which its talker speaks, cut from it as it passes."""

from collections import deque
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from talkspurt.audio.source import open_source
from talkspurt.audio.spectra import RATE
from talkspurt.editing.defaults import REDACT_THRESHOLD
from talkspurt.labels.rules import SegmentRules
from talkspurt.labels.spans import bridged
from talkspurt.speech.detect import SpeechDetector
from talkspurt.support.arrays import Doubles, Floats

LONGEST = 29  # seconds; Whisper hears 30, and often loses a word that ends with them
_PAD = 0.2  # seconds kept on each side, for faint first and last sounds
_PAUSE = 0.6  # seconds; shorter pauses stay inside an utterance, with their own sound
_QUIET_STEP, _QUIET_STEPS = RATE // 50, 15  # a cut goes into the quietest 0.3 s, which is no stop consonant
# Somebody has labelled this as speech, so the faintest sign of a voice will do, as for `redact`.
_ANY_VOICE = SpeechDetector(rules=SegmentRules(threshold=REDACT_THRESHOLD, min_speech=0, min_silence=2), faint=True)


class Utterance(NamedTuple):
    """`samples` begin at `offset` seconds, and the speech in them lasts from `start` to `end` on the same clock."""

    samples: Floats
    offset: float
    start: float
    end: float


class Cutter:
    """Takes a voice in consecutive blocks at RATE, and holds no more of it than one utterance."""

    def __init__(self, spans: Doubles) -> None:
        self._spans = deque(bridged(spans, _PAUSE).tolist())
        self._held, self._position = np.empty(0, np.float32), 0  # the latter counts the samples before them

    def push(self, block: Floats, *, last: bool = False) -> Iterator[Utterance]:
        """The utterances that are now complete. None is longer than LONGEST."""
        self._held = np.concatenate([self._held, block], dtype=np.float32)
        while self._spans:
            start, end = self._spans[0]
            self._take((start - _PAD) * RATE - self._position)  # what comes before it is dropped
            wanted, offset = (end + _PAD) * RATE - self._position, self._position / RATE
            if min(wanted, len(self._held)) > LONGEST * RATE:  # a part goes now, and leaves a second at least
                samples = self._take(_quietest(self._held[: round(min(LONGEST * RATE, wanted - RATE))]))
            elif wanted <= len(self._held) or last:
                samples = self._take(wanted)
                self._spans.popleft()
            else:
                return
            start, end = max(start, offset), min(end, self._position / RATE)
            if end > start and samples.any():
                yield Utterance(samples.copy(), offset, start, end)
        self._take(len(self._held))

    def _take(self, count: float) -> Floats:
        """Remove up to so many of the first samples, and return them."""
        taken, self._held = np.split(self._held, [round(min(max(count, 0), len(self._held)))])
        self._position += len(taken)
        return taken


def voiced(utterance: Utterance) -> Iterator[Utterance]:
    """Its parts that hold a voice. Given labels may cover silence or music, for which Whisper makes up words."""
    with open_source(utterance.samples, RATE) as source:
        spans = _ANY_VOICE(source, 1).labels.anyone()
    inside = spans.clip(utterance.start - utterance.offset, utterance.end - utterance.offset)
    for samples, *times in Cutter(inside[inside[:, 1] > inside[:, 0]]).push(utterance.samples, last=True):
        yield Utterance(samples, *(utterance.offset + time for time in times))


def _quietest(samples: Floats) -> int:
    """The middle of the quietest stretch in the second half."""
    powers = np.square(samples[: len(samples) // _QUIET_STEP * _QUIET_STEP]).reshape(-1, _QUIET_STEP).mean(axis=1)
    half = len(powers) // 2
    stretches = np.convolve(powers[half:], np.hanning(_QUIET_STEPS), "valid")
    return (half + int(stretches.argmin()) + _QUIET_STEPS // 2) * _QUIET_STEP
