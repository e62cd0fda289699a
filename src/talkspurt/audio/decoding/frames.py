"""One audio stream's decoded frames, with a Loss wherever some are damaged."""

from collections.abc import Callable, Iterator
from itertools import chain

import av

from talkspurt.audio.decoding import amr
from talkspurt.audio.decoding.container import demuxer, logged_errors
from talkspurt.audio.decoding.media import MediaFile, UnknownFormat
from talkspurt.audio.decoding.packets import JITTER, TAGS, Loss, Packet, packets
from talkspurt.audio.samples import BLOCK
from talkspurt.support.errors import TalkspurtError
from talkspurt.support.files import unreadable

Timed = tuple[float | None, av.AudioFrame]  # with its start in seconds, if that is known
Decoded = tuple[Packet, list[av.AudioFrame]]
_FIRST_PAGES = 60  # seconds; an Ogg stream that starts later was joined part-way
TIMELINES = ("matroska", "mov")  # formats whose time zero means something; elsewhere the first sample is zero
_UNTIMED = ("mp3", "aac", "ac3", "eac3", "loas", "amr", "wav")  # formats that are mere rows of frames
_MID_FRAME = ("mp3", "flac", "mpegts", "mpeg")  # formats that may start with a tag or a part of a frame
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
            with logged_errors() as self._log:
                self._container = demuxer(media.content, wav=bool(media.layout))
        except UnknownFormat as error:
            raise TalkspurtError(f"{media.name}: {error}") from error
        stream = self._container.streams[index]
        assert isinstance(stream, av.AudioStream)
        self._stream, self._format = stream, self._container.format.name
        self._first_complaints = self._complaints()  # opening reads ahead, so its log counts
        self._amr = stream.codec_context.name.startswith("amr")
        self._longest = 0.0  # seconds in a frame
        self._good_packets = self._good_bytes = self._lost_bytes = 0

    def joined(self, block: int) -> Iterator[Timed | Loss]:
        """Frames joined up to a `block` of samples, a loss, a jump in time or a change of format."""
        with self._container:
            decoded = _proven(self._decoded()) if self._media.salvage else self._decoded()
            items = _joined(self._counted(decoded) if self._format in _UNTIMED else self._stamped(decoded), block)
            while True:
                try:
                    with logged_errors() as self._log:
                        item = next(items, None)
                except OSError as error:
                    raise unreadable(self._media.name, error) from error
                if item is None:
                    return
                yield item

    def _stamped(self, items: Iterator[Decoded | Loss]) -> Iterator[Timed | Loss]:
        """Frames at the times that they carry."""
        origin = None
        for item in items:
            if isinstance(item, Loss):
                origin = self._origin(after_loss=True) if origin is None else origin
                yield item
                continue
            for frame in item[1]:
                origin = self._origin(after_loss=False) if origin is None else origin
                yield None if (time := frame.time) is None else time - origin, frame

    def _counted(self, items: Iterator[Decoded | Loss]) -> Iterator[Timed | Loss]:
        """Frames at the times that the samples and the lost bytes before them add up to."""
        seconds, lost_seconds, after_loss = 0.0, 0.0, False
        for item in items:
            if isinstance(item, Loss):
                self._lost_bytes, after_loss = self._lost_bytes + item.size, True
                yield item
                continue
            if size := item[0].size:
                self._good_bytes += size
                self._good_packets += 1
            for frame in item[1]:
                if (length := frame.samples / frame.sample_rate) > self._longest:
                    self._longest = length
                if after_loss:
                    lost_seconds = round(self._lost_bytes * self._pace() / self._longest) * self._longest
                yield seconds + lost_seconds, frame
                seconds, after_loss = seconds + length, False

    def _origin(self, *, after_loss: bool) -> float:
        """The timestamp of time zero: the first sample's, unless the format has its own or that sample is lost."""
        first = (self._container.start_time or 0) / av.time_base
        whole_flac = self._format == "flac" and self._stream.duration
        lost_page = self._format == "ogg" and after_loss and first < _FIRST_PAGES
        return 0 if self._format.startswith(TIMELINES) or whole_flac or lost_page else first

    def measured_pace(self) -> float:
        """Read all, to find the seconds that a lost byte stands for: from an MP3's count of frames, or on average."""
        for _ in self.joined(BLOCK):
            pass
        if self._lost_bytes and (lost := self._media.findings.frames - self._good_packets) > 0:
            return lost * self._longest / self._lost_bytes
        return self._good_packets * self._longest / max(self._good_bytes, 1)

    def _complaints(self) -> list[Loss]:
        """What the demuxer has logged. FLAC's decoder has the same name, and complains of mere tags."""
        messages = [message.strip() for _, component, message in self._log if component == self._format != "flac"]
        self._log.clear()
        # A probe of a chained Ogg's end fails harmlessly.
        harmless = ("replace stream", *_UNFINISHED * self._media.findings.browser)
        return [Loss(message) for message in messages if not any(part in message for part in harmless)]

    def _decoded(self) -> Iterator[Decoded | Loss]:
        """A bad packet is damage, except for the tags and padding around MP3 and FLAC."""
        self._stream.codec_context.thread_count = 1
        self._stream.codec_context.options = {"err_detect": "crccheck+explode"}
        last, junk = None, 0  # the last good packet, and the bad bytes since
        for packet in chain(self._first_complaints, packets(self._container, self._stream, self._media.content)):
            if self._log:
                yield from self._complaints()
            if isinstance(packet, Loss):
                yield packet
                continue
            try:
                frames = list(amr.decoded(self._stream, packet)) if self._amr else self._stream.decode(packet)
            except av.FFmpegError:
                tag = self._format in (*_UNTIMED, "flac") and bytes(packet).lstrip(b"\0").startswith(TAGS)
                if not tag and (last is not None or self._format not in _MID_FRAME):
                    junk += max(packet.size, 1)
                continue
            if frames and last is not None and self._format == "mp3" and not memoryview(packet)[0]:
                zeros = packet.size - len(bytes(packet).lstrip(b"\0"))  # which the decoder has skipped
                junk, self._good_bytes = junk + zeros * (zeros >= _SECTOR), self._good_bytes - zeros
            if frames and junk:
                yield Loss("it cannot be decoded", junk)
                junk = 0
            last = packet if frames else last
            yield packet, frames
        yield from self._complaints()
        if junk and not self._mere_padding(junk, last):
            yield Loss("it cannot be decoded")

    def _mere_padding(self, size: int, last: "Packet | None") -> bool:
        """Whether junk at the end follows all of the sound, as far as can be told here."""
        if self._format == "flac":
            return last is not None and 0 < (self._stream.duration or 0) <= (last.pts or 0) + (last.duration or 0)
        return self._format == "mp3" and (self._media.findings.timed or size <= _PADDING)


def _proven(items: Iterator[Decoded | Loss]) -> Iterator[Decoded | Loss]:
    """After a loss, what decodes counts only if the next few packets do."""
    held: list[Decoded] = []
    doubted = False
    for item in items:
        if isinstance(item, Loss):
            yield item._replace(size=item.size + sum(packet.size for packet, _ in held))
            held, doubted = [], True
        elif doubted and item[0].size and len(held) + 1 < _PROOF:
            held.append(item)
        else:
            yield from (*held, item)
            held, doubted = [], False
    yield from held


def _joined(items: Iterator[Timed | Loss], block: int) -> Iterator[Timed | Loss]:
    """This runs for every frame, in the one thread that decodes, so it leaves comparing their formats to the FIFO."""
    fifo, start, size, rate = av.AudioFifo(), None, 0, 1
    for item in items:
        if isinstance(item, Loss):
            yield from _emptied(fifo, start)
            yield item
            fifo, size = av.AudioFifo(), 0
            continue
        time, frame = item
        frame.pts = None  # the FIFO would refuse the jitter
        jump = time is not None and start is not None and abs(time - start - size / rate) > JITTER
        if 0 < size < block and not jump:
            try:
                fifo.write(frame)
                size += frame.samples
                continue
            except ValueError:  # another rate, format or layout
                pass
        yield from _emptied(fifo, start)
        fifo, start, size, rate = av.AudioFifo(), time, frame.samples, frame.sample_rate
        fifo.write(frame)
    yield from _emptied(fifo, start)


def _emptied(fifo: av.AudioFifo, start: float | None) -> list[Timed]:
    return [(start, joined)] if (joined := fifo.read()) else []
