"""What Whisper is to hear: each talker's voice without the others, or one mixed track."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
import soxr

from talkspurt.audio.downmix import Downmix
from talkspurt.audio.spectra import RATE
from talkspurt.editing.gating import talkers_tracks
from talkspurt.labels.rules import SLACK
from talkspurt.labels.spans import bridged
from talkspurt.recording.labelled import Labelled
from talkspurt.recording.placed import Blocks, in_step
from talkspurt.speakers.separation import separated
from talkspurt.support.arrays import Doubles
from talkspurt.transcripts.utterances import Cutter, Utterance


class Voice(NamedTuple):
    """`speakers` has the (spans, 2) of everyone who is heard in it, and `rate` is that of its blocks."""

    speakers: dict[str, Doubles]
    rate: int

    @property
    def spans(self) -> Doubles:
        every = np.concatenate(list(self.speakers.values()))
        return bridged(every[every[:, 0].argsort()], SLACK)


def voices_of(labelled: Labelled) -> tuple[list[Voice], Iterator[Blocks]]:
    """The voices, and consecutive stretches of them all. Whisper takes the cores, so these take one."""
    spans = {who: bridged(own, SLACK) for who, own in labelled.result.labels.spans().items() if len(own)}
    tracks = {each.track.name: each for each in labelled.tracks}
    if not spans:
        return [], iter(())
    if len(tracks) == 1:
        return [Voice(spans, RATE)], in_step(labelled.tracks, "Reading", RATE)
    nearest = [(who, tracks[track.name]) for who, track in talkers_tracks(labelled.result).items()]
    return [Voice({who: spans[who]}, own.placed.rate) for who, own in nearest], separated(labelled, nearest, 1)


def utterances_of(voices: list[Voice], stretches: Iterable[Blocks]) -> Iterator[tuple[int, Utterance]]:
    """Each utterance in one channel at RATE, with the number of its voice."""
    steps = [(Downmix(), soxr.ResampleStream(voice.rate, RATE, 1), Cutter(voice.spans)) for voice in voices]

    def pushed(blocks: Blocks, *, last: bool) -> Iterator[tuple[int, Utterance]]:
        for number, (block, (downmix, resampler, cutter)) in enumerate(zip(blocks, steps, strict=True)):
            samples = resampler.resample_chunk(downmix(block.astype(np.float32))[0], last)
            yield from ((number, utterance) for utterance in cutter.push(samples, last=last))

    for blocks in stretches:
        yield from pushed(blocks, last=False)
    yield from pushed([np.empty((1, 0))] * len(voices), last=True)
