"""One audio stream's decoded frames, with a Loss wherever some are damaged."""

from collections.abc import Callable, Iterator
from itertools import chain

import av

from talkspurt.audio import amr
from talkspurt.audio.container import demuxer, logged_errors
from talkspurt.audio.media import MediaFile, UnknownFormat
from talkspurt.audio.packets import JITTER, Loss, Packet, packets
from talkspurt.audio.samples import BLOCK
from talkspurt.support.errors import TalkspurtError
from talkspurt.support.files import unreadable

Timed = tuple[float | None, av.AudioFrame]  # with its start in seconds, if that is known
_TIMELINES = ("matroska", "mov")  # formats whose time zero means something; elsewhere the first sample is zero
_UNTIMED = ("mp3", "aac", "ac3", "eac3", "loas", "amr", "wav")  # formats that are mere rows of frames
_MID_FRAME = ("mp3", "flac", "mpegts", "mpeg")  # formats that may start with a tag or a part of a frame
_TAGS = (b"ID3", b"TAG", b"APETAGEX", b"LYRICS")  # metadata, which some demuxers hand over as if it were sound
_PADDING = 8192  # bytes of junk that may end an MP3 of unknown length
_SECTOR = 128  # bytes; fewer zeros between two frames are padding
_PROOF = 3  # packets in a row that must decode after a loss, since junk sometimes does
_UNFINISHED = ("File ended prematurely", "Read error")  # Matroska's complaints about a last block


class Frames:
    """One reading of a stream.

    A format without timestamps shows only how many bytes were lost. `pace` gives the seconds that each stands for.
    """

    def __init__(self, media: MediaFile, index: int, pace: Callable[[], float]) -> None:
        self._media, self._pace = media, pace
        try:
            with logged_errors() as self._log:  # opening reads ahead, so its log counts
                self._container = demuxer(media.content, wav=bool(media.layout))
        except UnknownFormat as error:
            raise TalkspurtError(f"{media.name}: {error}") from error
        stream = self._container.streams[index]
        assert isinstance(stream, av.AudioStream)
        self._stream, self._format = stream, self._container.format.name
        self._amr = stream.codec_context.name.startswith("amr")
        self.seconds, self.good_bytes, self.lost_bytes = 0.0, 0, 0

    def joined(self) -> Iterator[Timed | Loss]:
        """Frames joined up to a block, a loss, a jump in time or a change of format."""
        with self._container:
            yield from self._complaints()
            items = _joined(self._timed())
            while True:
                with logged_errors() as self._log:
                    item = next(items, None)
                if item is None:
                    return
                yield item

    def _timed(self) -> Iterator[Timed | Loss]:
        whole_flac = self._format == "flac" and self._stream.duration  # it starts at zero, even if that is lost
        origin = 0 if whole_flac or self._format.startswith(_TIMELINES) else self._container.start_time or 0
        held: list[tuple[Packet, list[av.AudioFrame]]] = []
        doubted, lost_seconds, counted = False, 0.0, self._format in _UNTIMED
        for item in self._decoded():
            if isinstance(item, Loss):
                self.lost_bytes += sum(packet.size for packet, _ in held)
                held, doubted = [], True
                yield item
                continue
            held.append(item)
            if doubted and len(held) < _PROOF and item[0].size:
                continue
            for packet, frames in held:
                self.good_bytes += packet.size
                for frame in frames:
                    length = frame.samples / frame.sample_rate
                    if doubted and counted:
                        lost_seconds = round(self.lost_bytes * self._pace() / length) * length
                    stamp = None if counted or frame.time is None else frame.time - origin / av.time_base
                    yield self.seconds + lost_seconds if counted else stamp, frame
                    self.seconds, doubted = self.seconds + length, False
            held = []

    def _complaints(self) -> list[Loss]:
        """What the demuxer has logged. FLAC's decoder has the same name, and complains of mere tags."""
        messages = [message.strip() for _, component, message in self._log if component == self._format != "flac"]
        self._log.clear()
        # A probe of a chained Ogg's end fails harmlessly.
        harmless = ("replace stream", *_UNFINISHED * self._media.findings.browser)
        return [Loss(message) for message in messages if not any(part in message for part in harmless)]

    def _decoded(self) -> Iterator[tuple[Packet, list[av.AudioFrame]] | Loss]:
        """A bad packet is damage, except for the tags and padding around MP3 and FLAC."""
        self._stream.codec_context.thread_count = 1
        self._stream.codec_context.options = {"err_detect": "crccheck+explode"}
        started, junk, end = False, 0, None  # junk is in bytes since the last frame, and `end` is the last packet's
        for packet in self._packets():
            if self._log:
                yield from self._complaints()
            if isinstance(packet, Loss):
                yield packet
                continue
            if self._format == "aac" and packet.pos is not None:  # its demuxer skips junk
                junk += (
                    self._junk(self._media.content.read(end, min(packet.pos - end, 8)), packet.pos - end) if end else 0
                )
                end = packet.pos + packet.size
            try:
                frames = list(amr.decoded(self._stream, packet)) if self._amr else self._stream.decode(packet)
            except av.FFmpegError:
                if started or self._format not in _MID_FRAME:
                    junk += self._junk(bytes(packet), max(packet.size, 1))
                continue
            if frames and started and self._format == "mp3" and not memoryview(packet)[0]:  # its decoder skips zeros
                zeros = packet.size - len(bytes(packet).lstrip(b"\0"))
                junk, self.good_bytes = junk + zeros * (zeros >= _SECTOR), self.good_bytes - zeros
            if frames and junk:
                self.lost_bytes, junk = self.lost_bytes + junk, 0
                yield Loss("it cannot be decoded")
            started = started or bool(frames)
            yield packet, frames
        yield from self._complaints()
        if junk and not self._mere_padding(junk):
            yield Loss("it cannot be decoded")

    def _mere_padding(self, size: int) -> bool:
        """Whether junk at the end follows all of the sound, as far as can be told here."""
        if self._format == "flac":
            return 0 < (self._stream.duration or 0) <= round(self.seconds * self._stream.rate)
        return self._format == "mp3" and (self._media.findings.timed or size <= _PADDING)

    def _junk(self, start: bytes, size: int) -> int:
        tagged = self._format in (*_UNTIMED, "flac") and start.lstrip(b"\0").startswith(_TAGS)
        return 0 if tagged else size

    def _packets(self) -> Iterator["Packet | Loss"]:
        try:
            yield from packets(self._container, self._stream, self._media.content)
        except OSError as error:
            raise unreadable(self._media.name, error) from error


def _joined(items: Iterator[Timed | Loss]) -> Iterator[Timed | Loss]:
    fifo, start, size, form = av.AudioFifo(), None, 0, None
    for item in chain(items, [None]):
        if item is None or isinstance(item, Loss):
            if size and (joined := fifo.read()):
                yield start, joined
            fifo, size = av.AudioFifo(), 0
            yield from [item] if item else []
            continue
        time, frame = item
        own = frame.sample_rate, frame.format.name, frame.layout.name
        jump = time is not None and start is not None and abs(time - start - size / own[0]) > JITTER
        if size and (size >= BLOCK or jump or own != form) and (joined := fifo.read()):
            yield start, joined
            fifo, size = av.AudioFifo(), 0
        if not size:
            start, form = time, own
        frame.pts = None  # the FIFO would refuse the jitter
        fifo.write(frame)
        size += frame.samples
