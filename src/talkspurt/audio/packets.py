"""One audio stream's packets, and the signs that some are lost between them."""

from collections.abc import Iterator
from typing import Any, NamedTuple, TypeAlias

import av
from av.container import InputContainer

from talkspurt.audio.content import Content

JITTER = 0.03  # seconds; timestamps stray this far from the sample count without there being a gap
_FRAMING = 1024  # bytes that a Matroska file may put between two packets
_TRIES = 1000  # to find the next packet after damage; each moves the demuxer on
Packet: TypeAlias = "av.Packet[Any]"


class Loss(NamedTuple):
    """Stands where something could not be read."""

    cause: str


def packets(container: InputContainer, stream: av.AudioStream, content: Content) -> Iterator["Packet | Loss"]:
    """The last packet is an empty one, which flushes the decoder."""
    for other in container.streams:
        if other is not stream:
            other.discard = av.stream.Discard.all
    items = _demuxed(container, stream)
    if container.format.name == "ogg":
        return _with_lost_pages(items, content, (stream.start_time or 0) + (stream.duration or 0))
    if container.format.name.startswith("matroska") and len(container.streams) == 1:
        return _with_lost_blocks(items)
    return _with_lost_pieces(items) if container.format.name == "mpegts" else items


def _demuxed(container: InputContainer, stream: av.AudioStream) -> Iterator["Packet | Loss"]:
    failures = 0
    while failures < _TRIES:
        try:
            for packet in container.demux(stream):
                failures = 0
                yield packet
            return
        except IndexError:  # having flushed ours, PyAV may trip over a stream that appeared part-way in a broadcast
            return
        except av.FFmpegError as error:
            failures += 1
            yield Loss(f"it cannot be read ({error.strerror})")


def _gap(before: Packet, after: Packet) -> float:
    """The seconds between two packets, or 0 if they do not say."""
    if before.pts is None or after.pts is None or not before.duration or after.time_base is None:
        return 0
    return float((after.pts - before.pts - before.duration) * after.time_base)


def _with_lost_blocks(items: Iterator["Packet | Loss"]) -> Iterator["Packet | Loss"]:
    """Matroska's demuxer may pass over both bytes and time. A true gap in the sound takes up no bytes."""
    before = None
    for item in items:
        if not isinstance(item, Loss):
            skipped = (item.pos or 0) - (before.pos or 0) - before.size if before is not None else 0
            if before is not None and skipped >= _FRAMING and _gap(before, item) > JITTER:
                yield Loss("data is missing")
            before = item
        yield item


def _with_lost_pieces(items: Iterator["Packet | Loss"]) -> Iterator["Packet | Loss"]:
    """A transport stream numbers its pieces. Joining files breaks the numbers too, but leaves no gap after them."""
    before, broken = None, False
    for item in items:
        if not isinstance(item, Loss):
            broken = broken or item.is_corrupt
            if before is not None and broken and _gap(before, item) > JITTER:
                yield Loss("data is missing")
            before = item
        yield item


def _with_lost_pages(items: Iterator["Packet | Loss"], content: Content, end: int) -> Iterator["Packet | Loss"]:
    """An Ogg page tells only when it ends, so FFmpeg puts the one after a loss too early. The next shows how far."""
    held: list[Packet] = []
    place, page, first_held = None, None, 0
    for item in items:
        if isinstance(item, Loss):
            yield item
            continue
        if held and (last := held[-1]).pts is not None and last.time_base:
            shift = (end if item.pts is None else item.pts) - last.pts - (last.duration or 0)
            if shift * last.time_base > JITTER:
                yield Loss("pages are missing")
                for packet in held:
                    packet.pts = packet.dts = None if packet.pts is None else packet.pts + shift
                yield from held
                held = []
        if item.pos is not None and item.pos != place:
            number = int.from_bytes(content.read(item.pos + 18, 4), "little")  # RFC 3533, section 6
            skipped = page is not None and number > page + 1
            place, page = item.pos, number
            if skipped or number > first_held + 1:
                yield from held
                held, first_held = [item] * skipped, number
                if skipped:
                    continue
        if held:
            held.append(item)
        else:
            yield item
    yield from held
