"""Several utterances of one voice side by side, since Whisper takes as long for one word as for thirty seconds."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np

from talkspurt.audio.spectra import RATE
from talkspurt.labels.segments import Word
from talkspurt.support.arrays import Doubles, Floats
from talkspurt.transcripts.owners import owners
from talkspurt.transcripts.utterances import LONGEST, Utterance

_GAP = RATE * 3 // 10  # samples of silence between utterances; Whisper's word times are off by about as much
_EARLY = 0.15  # seconds before an utterance's speech, from which a word that ends there is its first
_FADING = 0.5  # seconds by which Whisper may end an utterance's last word too soon; it usually does by 0.2
_PEAK = 0.5  # Whisper's spectra are not levelled, and it hears very quiet audio badly
_SHORTEST_WORD = 0.04  # seconds; Whisper gives some words no length at all


@dataclass
class Window:
    """`voice` is the number of the voice that all `utterances` belong to."""

    voice: int
    utterances: list[Utterance] = field(default_factory=list)

    @property
    def seconds(self) -> float:
        """Those of its speech."""
        return sum(each.end - each.start for each in self.utterances)

    def has_room_for(self, utterance: Utterance) -> bool:
        return sum(len(each.samples) + _GAP for each in self.utterances) + len(utterance.samples) <= LONGEST * RATE

    def samples(self) -> Floats:
        joined = np.concatenate([np.pad(each.samples, (0, _GAP)) for each in self.utterances])[:-_GAP]
        return joined / np.abs(joined).max() * np.float32(_PEAK)

    def on_clock(self, words: Sequence[Word]) -> list[Word]:
        """Words that are timed in `samples`, on the voice's own clock. Each lies inside the speech of one utterance."""
        places = np.cumsum([0] + [len(each.samples) + _GAP for each in self.utterances[:-1]]) / RATE
        shifts = np.array([each.offset for each in self.utterances]) - places
        speech = np.array([(each.start, each.end) for each in self.utterances])
        edges = np.r_[speech[:, 0] - shifts - _EARLY, np.inf]  # a last word may run on through the whole gap
        # The utterance of each word, which never goes back to an earlier one
        homes = np.maximum.accumulate(owners(words, [np.array([own]) for own in pairwise(edges)]))
        times = np.array([word[:2] for word in words]).reshape(-1, 2) + shifts[homes, None]
        for home in set(homes.tolist()):
            times[homes == home] = _fitted(times[homes == home], *speech[home])
        return [Word(start, end, word.text) for word, (start, end) in zip(words, times.tolist(), strict=True)]


def packed(utterances: Iterable[tuple[int, Utterance]]) -> Iterator[Window]:
    """Each voice's window as soon as it is full, and at the end the others, the fullest first."""
    filling: dict[int, Window] = {}
    for voice, utterance in utterances:
        if voice in filling and not filling[voice].has_room_for(utterance):
            yield filling.pop(voice)
        filling.setdefault(voice, Window(voice)).utterances.append(utterance)
    yield from sorted(filling.values(), key=lambda window: -window.seconds)


def _fitted(times: Doubles, start: float, end: float) -> Doubles:
    """(words, 2) times that follow each other between `start` and `end`, and that each have some length."""
    shortest = min(_SHORTEST_WORD, (end - start) / len(times))
    times[-1, 1] = end if end - times[-1, 1] < _FADING else times[-1, 1]
    # With the words' least lengths taken out, the times need only be put in order and inside the speech.
    reserved = (np.arange(times.size) + 1) // 2 * shortest
    free = np.maximum.accumulate(times.ravel() - reserved).clip(start, end - reserved[-1])
    return (free + reserved).reshape(-1, 2)
