"""The edits of `split`: a clip for each segment, or one file without the pauses."""

import math
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple

import numpy as np

from talkspurt.audio.downmix import Downmix
from talkspurt.audio.encode import Form, Write, audio_file
from talkspurt.audio.samples import Resampler
from talkspurt.audio.spectra import FRAME_STEP
from talkspurt.editing.plan import Plan
from talkspurt.editing.render import rendered
from talkspurt.labels.rules import SLACK
from talkspurt.labels.segments import SPEECH, Segment
from talkspurt.labels.spans import bridged, limited
from talkspurt.recording.labelled import Labelled
from talkspurt.recording.placed import PlacedTrack, in_step
from talkspurt.speech.network.detector import network_probabilities
from talkspurt.support.cores import using_cores

_OVERRUN = 0.5  # seconds beyond the audio at which a label is taken to end


class Clip(NamedTuple):
    """The source's seconds from `start` to `end`, which lie `offset` seconds into `file`."""

    file: Path
    offset: float
    start: float
    end: float
    speaker: str


class Conversion(NamedTuple):
    """The clips' rate, if not the source's, and whether they have one channel."""

    rate: int | None = None
    mono: bool = False

    def form(self, own: Form) -> Form:
        return Form(self.rate or own.rate, 1 if self.mono else own.channels, own.depth)


class Cut(NamedTuple):
    """A clip to write."""

    segment: Segment
    track: PlacedTrack
    file: Path


def clip_segments(labelled: Labelled, pad: float, longest: float) -> list[Segment]:
    """Each segment padded, but not beyond the middle of a pause, and cut to length."""
    result, found = labelled.result, []
    pad, (likely, step), last = result.missing_pad(pad), result.likeliest(), math.inf
    if result.probabilities is None and any(
        end - start + 2 * pad > longest for start, end, _ in result.labels.segments
    ):
        with using_cores(1):  # labels do not say where the pauses are
            likely, step = network_probabilities(labelled.sources[0], faint=True), FRAME_STEP
        labelled.check_length()
        last = labelled.duration + _OVERRUN  # the length is known by now, and a label may run on for years
    for speaker, own in result.labels.spans().items():
        spans = bridged(own, -SLACK).clip(max=last)
        bounds = np.r_[0, (spans[1:, 0] + spans[:-1, 1]) / 2, np.inf][:, None]
        padded = (spans + np.array([-pad, pad])).clip(bounds[:-1], bounds[1:])
        found += [Segment(start, end, speaker) for start, end in limited(spans, padded, longest, likely, step).tolist()]
    return sorted(found)


def write_clips(cuts: Sequence[Cut], conversion: Conversion) -> list[Clip]:
    """Write the cuts, which are sorted, as their tracks go by."""
    tracks = list({cut.track.track: cut.track for cut in cuts}.values())
    rates = [conversion.form(track.form).rate for track in tracks]
    numbers = {track.track: number for number, track in enumerate(tracks)}
    waiting, running, clips = deque(cuts), list[_OpenClip](), []
    ends = [0] * len(tracks)
    try:
        for blocks in _converted(in_step(tracks, "Writing"), tracks, conversion):
            starts, ends = ends, [end + block.shape[1] for end, block in zip(ends, blocks, strict=True)]
            now = max(end / rate for end, rate in zip(ends, rates, strict=True))
            for clip in running[:]:
                if clip.take(blocks[clip.number], starts[clip.number]):
                    running.remove(clip)
                    clips.append(clip.finish())
            while waiting and waiting[0].segment.start < now:
                number = numbers[waiting[0].track.track]
                running.append(_OpenClip(waiting.popleft(), number, conversion))
                if running[-1].take(blocks[number], starts[number]):
                    clips.append(running.pop().finish())
        while running:
            clips.append(running.pop().finish())
    except BaseException:
        with ExitStack() as unfinished:  # which passes the error on to each, so that none appears
            for clip in running:
                unfinished.push(clip)
            raise
    return sorted(clips, key=lambda clip: (clip.start, clip.file))


def write_joined(labelled: Labelled, pad: float, file: Path, conversion: Conversion) -> list[Clip]:
    """Write all speech, padded, as one file; or no file if there is none."""
    whole = labelled.placed[0].whole
    edges = np.rint(labelled.result.labels.anyone(labelled.result.missing_pad(pad)) * whole.placed.rate)
    plan = Plan(kept=edges / whole.placed.rate)
    if not len(plan.kept):
        return []
    with audio_file(file, conversion.form(whole.form)) as write:
        for (block,) in _converted(rendered(plan, [whole]), [whole], conversion):
            write(block)
        labelled.check_length()
    times = np.column_stack([plan.starts(), plan.kept.clip(max=labelled.duration)]).round(6).tolist()
    return [Clip(file, offset, start, end, SPEECH) for offset, start, end in times if end > start]


def _converted(
    edit: Iterator[list[np.ndarray]], tracks: Sequence[PlacedTrack], conversion: Conversion
) -> Iterator[list[np.ndarray]]:
    resamplers = [Resampler(track.placed.rate, conversion.rate or track.placed.rate) for track in tracks]
    downmixes, blocks = [Downmix() for _ in tracks], []
    for blocks in edit:
        if conversion.mono:
            blocks = [downmix(block) for downmix, block in zip(downmixes, blocks, strict=True)]
        yield [resample(block) for resample, block in zip(resamplers, blocks, strict=True)]
    if conversion.rate:
        yield [resample(block[:, :0], last=True) for resample, block in zip(resamplers, blocks, strict=True)]


class _OpenClip(ExitStack):
    """A clip whose file is being written. `number` is that of its track."""

    def __init__(self, cut: Cut, number: int, conversion: Conversion) -> None:
        super().__init__()
        form = conversion.form(cut.track.form)
        self.number, self._cut, self._rate = number, cut, form.rate
        self._first = self._reached = math.ceil(cut.segment.start * form.rate - 1e-3)
        self._stop = math.floor(cut.segment.end * form.rate + 1e-3)
        self._write: Write = self.enter_context(audio_file(cut.file, form, durable=False))

    def take(self, block: np.ndarray, start: int) -> bool:
        """Write its part of the block that begins at sample `start`, and say whether that was the last."""
        part = block[:, max(self._first - start, 0) : max(self._stop - start, 0)]
        self._write(part)
        self._reached += part.shape[1]
        return self._reached >= self._stop

    def finish(self) -> Clip:
        self.close()
        start, end = (round(sample / self._rate, 6) for sample in (self._first, self._reached))
        return Clip(self._cut.file, 0.0, start, end, self._cut.segment.speaker)
