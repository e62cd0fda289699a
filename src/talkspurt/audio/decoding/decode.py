"""One audio stream of a file, decoded by FFmpeg in blocks on the file's own timeline."""

import logging
import math
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import groupby
from typing import NamedTuple

import av
import numpy as np
from av.container import InputContainer
from numpy.typing import DTypeLike

from talkspurt.audio.decoding.container import demuxer, logged_errors
from talkspurt.audio.decoding.frames import Frames
from talkspurt.audio.decoding.losses import Losses
from talkspurt.audio.decoding.media import MediaFile, UnknownFormat
from talkspurt.audio.decoding.packets import JITTER, Loss
from talkspurt.audio.samples import BLOCK, Depth, Span, as_floats, check_limits, resampled
from talkspurt.audio.spectra import RATE
from talkspurt.support.arrays import Floats
from talkspurt.support.cores import ahead
from talkspurt.support.errors import TalkspurtError

_JOINED = 4 * BLOCK  # samples of all channels; each block that another thread works on holds up the one that decodes
_AHEAD = 40  # seconds of one channel that another thread decodes at a time
_RESTART = 1.0  # seconds; a clock that steps back further has restarted, as in files joined end to end
_GAPS, _GAPS_PER_SOUND = 2 * 3600, 100  # seconds of gaps that are believed, and more for each second of sound
_SHORTFALL = 0.25  # seconds that a whole stream may lack of its declared length, for codec delay and padding
_ROUNDING = 0.002  # seconds that Matroska's timestamps, in whole milliseconds, may be off
_log = logging.getLogger("talkspurt")


class _Run(NamedTuple):
    """Frames that follow on from each other. Without samples, it stands for a loss at the end."""

    start: float
    rate: int
    samples: Floats
    after_loss: bool = False

    @property
    def end(self) -> float:
        return self.start + self.samples.shape[1] / self.rate


def file_streams(media: MediaFile) -> list["StreamChannels"]:
    """All audio streams of the file."""
    with logged_errors(), demuxer(media.content, wav=bool(media.layout)) as container:
        if not container.streams.audio:
            raise UnknownFormat("has no audio stream")
        # Phones add a spatial stream that FFmpeg cannot decode to an ordinary one that it can.
        usable = [each for each in container.streams.audio if each.codec_context and each.codec_context.channels]
        if not usable:
            raise UnknownFormat("its audio is in an unknown codec, or its header is damaged")
        if skipped := len(container.streams.audio) - len(usable):
            _log.warning(f"{media.name}: left out {skipped} of its audio streams, which cannot be decoded")
        return [StreamChannels(media, container, stream) for stream in usable]


class StreamChannels:
    """The channels of one stream. A late start and gaps become silence, and so does damage that is salvaged."""

    missing: Sequence[Span] = ()

    def __init__(self, media: MediaFile, container: InputContainer, stream: av.AudioStream) -> None:
        self._media, self._index, self._format = media, stream.index, container.format.name
        self.count, self.rate, self.depth = stream.codec_context.channels, float(stream.rate), _depth(stream)
        if stream.duration and stream.time_base:
            self.duration = float(stream.duration * stream.time_base)
        else:
            self.duration = (container.duration or 0) / av.time_base
        self._block = max(_JOINED // self.count, BLOCK)
        self._expected = self.duration if media.findings.timed else 0
        self._declared = self._expected if stream.duration and self._format.startswith(("flac", "mov", "mp3")) else 0
        check_limits(media.name, stream.rate, self.count, self._declared)

    def blocks(self, rate: float = RATE, kind: DTypeLike = np.float32) -> Iterator[Floats]:
        batch = max(round(_AHEAD * min(self.rate, 48_000) / self._block / self.count), 1)
        for own, run in groupby(ahead(self._timed_blocks(kind), batch), key=lambda timed: timed[0]):
            yield from resampled((block for _, block in run), own, rate)

    def _timed_blocks(self, kind: DTypeLike) -> Iterator[tuple[int, Floats]]:
        """Gapless blocks with their sample rates, which may change along the way."""
        position = restart = sound = 0.0  # seconds
        losses, damaged, stopped = Losses(self._media), self._media.findings.holes, False
        for start, rate, block, after_loss in self._without_strays(self._runs(kind)):
            early = start + restart - position
            if position + early - sound > _GAPS + _GAPS_PER_SOUND * sound:
                self._media.tolerate(f"its clock leaps by {early / 3600:.1f} hours at {position:.1f} s")
                block = block[:, :0]
            if stopped := not block.size:
                break
            check_limits(self._media.name, rate, self.count, position + early)
            damaged = damaged or after_loss
            if early < -_RESTART and position:
                restart -= early
            elif abs(early) > (JITTER if position and not after_loss else 0):
                if self._format == "flac" and early > JITTER:  # it has no gaps of its own
                    self._media.tolerate(f"frames are missing at {position:.1f} s")
                    damaged = after_loss = True
                gap = round(early * rate)
                for done in range(0, gap, BLOCK):
                    yield rate, np.zeros((self.count, min(BLOCK, gap - done)), kind)
                if damaged and (after_loss or position) and early > _ROUNDING:
                    losses.add(position, position + gap / rate)
                position += max(gap, 0) / rate
                block = block[:, max(-gap, 0) :]
            yield rate, losses.finite(block, position, rate)
            sound += block.shape[1] / rate
            position += block.shape[1] / rate
        self._finish(round(position, 9), losses, stopped=stopped, damaged=damaged)

    def _finish(self, end: float, losses: Losses, *, stopped: bool, damaged: bool) -> None:
        """Check the length. The stream has `stopped` if a loss came last."""
        if not end:
            if stopped or self._media.findings.cut:
                raise self._media.damaged("none of its sound can be decoded")
            raise TalkspurtError(f"{self._media.name}: the audio stream is empty")
        if end < self._declared - _SHORTFALL:
            self._media.tolerate(f"it ends at {end:.1f} s of {self._declared:.1f} s")
        if end < (self._expected if damaged or stopped else self._declared) - (0 if stopped else _SHORTFALL):
            losses.add(end, self._expected)
        elif cut := self._media.missing_end(end):
            losses.add(*cut[0])
        elif stopped:
            losses.add(end, math.inf)
        self.duration, self.missing = end, losses.spans

    def _without_strays(self, runs: Iterator[_Run]) -> Iterator[_Run]:
        """A short run whose clock leaps away, only for the next to leap back, has a damaged timestamp."""
        end, run = None, next(runs, None)
        while run is not None:
            following = next(runs, None)
            if end is not None and following and run.end - run.start < _RESTART:
                away, back = run.start - end, following.start - run.end
                if away * back < 0 and min(abs(away), abs(back)) > _RESTART:
                    self._media.tolerate(f"its clock leaps away and back after {end:.1f} s")
                    run = run._replace(start=end)
            yield run
            end, run = run.end, following

    def _runs(self, kind: DTypeLike) -> Iterator[_Run]:
        end, lost = 0.0, False
        for item in Frames(self._media, self._index, lambda: self._pace).joined(self._block):
            if isinstance(item, Loss):
                self._media.tolerate(f"{item.cause} after {end:.1f} s")
                lost = True
            else:
                start, frame = item
                yield (
                    run := _Run(end if start is None else start, frame.sample_rate, self._samples(frame, kind), lost)
                )
                end, lost = run.end, False
        if lost:
            yield _Run(end, round(self.rate), np.zeros((self.count, 0), kind), lost)

    @cached_property
    def _pace(self) -> float:
        """The seconds that a lost byte stands for, in a format without timestamps. It takes a reading of its own."""
        return Frames(self._media, self._index, lambda: 0).measured_pace()

    def _samples(self, frame: av.AudioFrame, kind: DTypeLike) -> Floats:
        if frame.format.packed.name == "s64":
            raise TalkspurtError(f"{self._media.name}: its samples are 64-bit integers, which PyAV cannot pass on")
        raw, channels = frame.to_ndarray(), frame.layout.nb_channels
        with np.errstate(over="ignore", invalid="ignore"):  # what is no number is dealt with later
            samples = as_floats(raw if frame.format.is_planar else raw.reshape(-1, channels).T, kind)
            if channels != self.count:  # broadcasts and joined files change their layout part-way
                return np.repeat(samples.mean(axis=0, keepdims=True), self.count, axis=0)
        return samples


def _depth(stream: av.AudioStream) -> Depth:
    context = stream.codec_context
    decoded = context.format.packed.name if context.format else "flt"
    if decoded == "s32":  # which is also how 24 bits are decoded
        header = context.extradata or b""
        wide = context.name == "flac" and len(header) >= 14 and header[12] & 1 and header[13] >> 4 > 7  # RFC 9639
        return "s32" if wide or "32" in context.name or context.name == "wavpack" else "s24"
    if decoded == "flt":
        return "f32" if context.name.startswith(("pcm", "wavpack")) else "lossy"
    return "u8" if decoded == "u8" else "s16" if decoded == "s16" else "f64"
