"""One audio stream of a file, decoded in blocks on the file's own timeline."""

import logging
import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import groupby
from typing import Any

import av
import numpy as np
from av.container import InputContainer
from numpy.typing import DTypeLike

from talkspurt.audio.container import MediaFile, logged_errors
from talkspurt.audio.samples import BLOCK, LOUDEST, Depth, Span, as_floats, check_limits, resampled
from talkspurt.audio.spectra import RATE
from talkspurt.support.arrays import Floats
from talkspurt.support.cores import ahead
from talkspurt.support.errors import TalkspurtError

_AHEAD = 40  # seconds of one channel that another thread decodes at a time
_JITTER = 0.03  # seconds; timestamps stray this far from the sample count without there being a gap
_RESTART = 1.0  # seconds; a clock that steps back further has restarted, as in files joined end to end
_GAPS, _GAPS_PER_SOUND = 2 * 3600, 100  # seconds of gaps that are believed, and more for each second of sound
_SHORTFALL = 0.25  # seconds that a whole stream may lack of its declared length, for codec delay and padding
_PADDING = 8192  # bytes of junk that may end an MP3 of unknown length
_FRAMING = 1024  # bytes that a Matroska file may put between two packets
_TIMELINES = ("matroska", "mov")  # formats whose time zero means something; elsewhere the first sample is zero
_TAGS = (b"ID3", b"TAG", b"APETAGEX", b"LYRICS")  # metadata, which MP3 demuxing hands over as if it were sound
_log = logging.getLogger("talkspurt")


def file_streams(media: MediaFile) -> list["StreamChannels"]:
    """All audio streams of the file."""
    with logged_errors(), media.open() as container:
        if not container.streams.audio:
            raise TalkspurtError(f"{media.name}: has no audio stream")
        # Phones add a spatial stream that FFmpeg cannot decode to an ordinary one that it can.
        usable = [each for each in container.streams.audio if each.codec_context and each.codec_context.channels]
        if not usable:
            raise TalkspurtError(f"{media.name}: its audio is in an unknown codec, or its header is damaged")
        if skipped := len(container.streams.audio) - len(usable):
            _log.warning(f"{media.name}: left out {skipped} of its audio streams, which cannot be decoded")
        return [StreamChannels(media, container, stream) for stream in usable]


class StreamChannels:
    """The channels of one stream. A late start and gaps become silence; damage is an error."""

    missing: Sequence[Span] = ()

    def __init__(self, media: MediaFile, container: InputContainer, stream: av.AudioStream) -> None:
        self._media, self._index, self._format = media, stream.index, container.format.name
        self.count, self.rate, self.depth = stream.codec_context.channels, float(stream.rate), _depth(stream)
        if stream.duration and stream.time_base:
            self.duration = float(stream.duration * stream.time_base)
        else:
            self.duration = (container.duration or 0) / av.time_base
        self._declared = self.duration if stream.duration and self._format.startswith(media.declaring) else 0
        check_limits(media.name, stream.rate, self.count, self._declared)

    def blocks(self, rate: float = RATE, kind: DTypeLike = np.float32) -> Iterator[Floats]:
        batch = max(round(_AHEAD * min(self.rate, 48_000) / BLOCK / self.count), 1)
        for own, run in groupby(ahead(self._timed_blocks(kind), batch), key=lambda timed: timed[0]):
            yield from resampled((block for _, block in run), own, rate)

    def _timed_blocks(self, kind: DTypeLike) -> Iterator[tuple[int, Floats]]:
        """Gapless blocks with their sample rates, which may change along the way."""
        position = restart = sound = 0.0  # seconds
        leapt = -math.inf  # the position after the last long gap
        for start, rate, block in self._runs(kind):
            early = start + restart - position
            check_limits(self._media.name, rate, self.count, position + early)
            if position + early - sound > _GAPS + _GAPS_PER_SOUND * sound:
                raise self._media.damaged(f"its clock leaps by {early / 3600:.1f} hours at {position:.1f} s")
            if early < -_RESTART and position:
                if position - leapt < _RESTART:
                    raise self._media.damaged(f"its clock leaps ahead and back after {sound:.1f} s")
                restart -= early
            elif abs(early) > (_JITTER if position else 0):
                missing = round(early * rate)
                for done in range(0, missing, BLOCK):
                    yield rate, np.zeros((self.count, min(BLOCK, missing - done)), kind)
                position += max(missing, 0) / rate
                leapt = position if early > _RESTART and sound else leapt
                block = block[:, max(-missing, 0) :]
            sound += block.shape[1] / rate
            position += block.shape[1] / rate
            yield rate, block
        if not position:
            raise TalkspurtError(f"{self._media.name}: the audio stream is empty")
        if position < self._declared - _SHORTFALL:
            raise self._media.damaged(f"it ends at {position:.1f} s of {self._declared:.1f} s")
        self.duration = round(position, 9)

    def _runs(self, kind: DTypeLike) -> Iterator[tuple[float, int, Floats]]:
        """The start time, rate and samples of each run of frames that follow on from each other."""
        with logged_errors() as errors:
            container = self._media.open()
        with container:
            # Opening reads ahead, so its log counts; but a probe of a chained Ogg's end fails harmlessly.
            self._check_log([entry for entry in errors if "replace stream" not in entry[2]], 0)
            timeline = self._format.startswith(_TIMELINES)
            end = origin = 0 if timeline else (container.start_time or 0) / av.time_base
            runs = _gathered(self._frames(container))
            while True:
                with logged_errors() as errors:
                    start, joined = next(runs, (None, None))
                self._check_log(errors, end - origin)
                if joined is None:
                    return
                start = end if start is None else start
                if self._format == "flac" and end > origin and start - end > _JITTER:  # it has no gaps of its own
                    raise self._media.damaged(f"frames are missing at {end - origin:.1f} s")
                end = start + joined.samples / joined.sample_rate
                yield start - origin, joined.sample_rate, self._samples(joined, kind)

    def _check_log(self, errors: list[tuple[int, str, str]], seconds: float) -> None:
        """Raise what the demuxer complained of. FLAC's decoder has the same name, and complains of mere tags."""
        for _, component, message in errors:
            if component == self._format != "flac":
                raise self._media.damaged(f"{message.strip()} (after {seconds:.1f} s)")

    def _frames(self, container: InputContainer) -> Iterator[av.AudioFrame]:
        """Decoded frames. A bad packet is damage, except for the tags and padding around MP3 and FLAC."""
        stream = container.streams[self._index]
        assert isinstance(stream, av.AudioStream)
        for other in container.streams:
            if other is not stream:
                other.discard = av.stream.Discard.all
        seconds, junk, previous = 0.0, 0, None
        alone = len(container.streams) == 1 and self._format.startswith("matroska")
        try:
            stream.codec_context.thread_count = 1
            stream.codec_context.options = {"err_detect": "crccheck+explode"}
            for packet in _packets(container, stream):
                if alone and previous is not None and _skipped(previous, packet):
                    raise self._media.damaged(f"data is missing at {seconds:.1f} s")
                previous = packet
                try:
                    frames = stream.decode(packet)
                except av.InvalidDataError:
                    if self._format not in ("mp3", "flac"):
                        raise
                    if seconds and not bytes(packet).lstrip(b"\0").startswith(_TAGS):
                        junk += packet.size
                    continue
                if junk and frames:
                    raise self._media.damaged(f"it cannot be decoded at {seconds:.1f} s")
                for frame in frames:
                    seconds += frame.samples / frame.sample_rate
                    yield frame
        except (av.FFmpegError, OSError) as error:
            raise self._media.damaged(f"it cannot be decoded at {seconds:.1f} s ({error.strerror})") from error
        if junk > (_PADDING if self._format == "mp3" else 0) and not self._declared:
            raise self._media.damaged(f"it cannot be decoded beyond {seconds:.1f} s")

    def _samples(self, frame: av.AudioFrame, kind: DTypeLike) -> Floats:
        if frame.format.packed.name == "s64":
            raise TalkspurtError(f"{self._media.name}: its samples are 64-bit integers, which PyAV cannot pass on")
        raw, channels = frame.to_ndarray(), frame.layout.nb_channels
        raw = raw if frame.format.is_planar else raw.reshape(-1, channels).T
        if raw.dtype.kind == "f" and not max(raw.max(), -raw.min()) < LOUDEST:
            raise TalkspurtError(f"{self._media.name}: holds NaN or infinite samples")
        samples = as_floats(raw, kind)
        if channels != self.count:  # broadcasts and joined files change their layout part-way
            return np.repeat(samples.mean(axis=0, keepdims=True), self.count, axis=0)
        return samples


def _packets(container: InputContainer, stream: av.AudioStream) -> Iterator["av.Packet[Any]"]:
    # Having flushed ours, PyAV may trip over a stream that appeared part-way, as they do in broadcasts.
    with suppress(IndexError):
        yield from container.demux(stream)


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


def _skipped(before: "av.Packet[Any]", after: "av.Packet[Any]") -> bool:
    """Whether the demuxer passed over both bytes and time. A true gap in the sound takes up no bytes."""
    if before.pos is None or after.pos is None or after.pos - before.pos - before.size < _FRAMING:
        return False
    if before.pts is None or after.pts is None or not before.duration:
        return False
    return (after.pts - before.pts - before.duration) * after.time_base > _JITTER


def _gathered(frames: Iterator[av.AudioFrame]) -> Iterator[tuple[float | None, av.AudioFrame | None]]:
    """Frames joined up to a block, a jump in time or a change of format, each with its start if known."""
    fifo, start, size, form = av.AudioFifo(), None, 0, None
    for frame in frames:
        time, own = frame.time, (frame.sample_rate, frame.format.name, frame.layout.name)
        jump = time is not None and start is not None and abs(time - start - size / own[0]) > _JITTER
        if size and (size >= BLOCK or jump or own != form):
            yield start, fifo.read()
            fifo, size = av.AudioFifo(), 0
        if not size:
            start, form = time, own
        frame.pts = None  # the FIFO would refuse the jitter
        fifo.write(frame)
        size += frame.samples
    if size:
        yield start, fifo.read()
