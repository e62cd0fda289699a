"""One audio stream's packets, and the signs that some are lost between them."""

from collections.abc import Iterator
from itertools import pairwise
from typing import Any, NamedTuple, TypeAlias

import av
from av.container import InputContainer

from talkspurt.audio.decoding.content import Content
from talkspurt.audio.decoding.integrity import TRANSPORT_PIECES

JITTER = 0.03  # seconds; timestamps stray this far from the sample count without there being a gap
TAGS = (b"ID3", b"TAG", b"APETAGEX", b"LYRICS")  # metadata, which some demuxers take for sound or for junk
_SHORTEST_FRAME = 0.01  # seconds, in broadcasts
_FRAMING = 1024  # bytes that a Matroska file may put between two packets
_LONGEST_GROUP, _LONGEST_LOOK = 1000, 1 << 20  # frames and bytes of a transport stream; both ample
_TRIES = 1000  # to find the next packet after damage; each moves the demuxer on
Packet: TypeAlias = "av.Packet[Any]"


class Loss(NamedTuple):
    """Stands where something could not be read."""

    cause: str
    size: int = 0  # bytes, where they are the only measure of the time that is lost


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
    if container.format.name == "aac":
        return _with_skipped_junk(items, content)
    return _with_lost_pieces(items, content) if container.format.name == "mpegts" else items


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


def _with_lost_pieces(items: Iterator["Packet | Loss"], content: Content) -> Iterator["Packet | Loss"]:
    """A transport stream's demuxer joins what it finds of a group of frames, so the group before a loss is spoiled."""
    group: list[Packet] = []
    for item in items:
        if isinstance(item, Loss):
            yield item
            continue
        if group and _gap(group[-1], item) > _SHORTEST_FRAME and _broken(content, group[0].pos, item.pos):
            yield Loss("data is missing")
            group = []
        elif item.pos is not None or len(group) > _LONGEST_GROUP:  # only the first of a group has a place
            yield from group
            group = []
        group.append(item)
    yield from group


def _broken(content: Content, start: int | None, end: int | None) -> bool:
    """Whether the pieces between two groups of frames are out of step or misnumbered (ISO/IEC 13818-1, 2.4.3.2)."""
    if start is None or end is None:
        return False
    data = content.read(start, min(end - start + 8, _LONGEST_LOOK))
    for lead, size in TRANSPORT_PIECES:
        heads = [data[at : at + 4] for at in range(lead, len(data) - 3, size)]
        if all(head.startswith(b"G") for head in heads):
            ours = [head for head in heads if (head[1] & 0x1F, head[2]) == (heads[0][1] & 0x1F, heads[0][2])]
            return any((after[3] - before[3]) % 16 > 1 for before, after in pairwise(ours))
    return True


def _with_skipped_junk(items: Iterator["Packet | Loss"], content: Content) -> Iterator["Packet | Loss"]:
    """Raw AAC's demuxer steps over junk and tags without counting them, so each packet is looked up in the file."""
    place = 0
    for item in items:
        if not isinstance(item, Loss) and item.size:
            data = bytes(item)[:16]
            if content.read(place, len(data)) != data and (found := content.find(data, place)) is not None:
                if place and not content.read(place, 8).startswith(TAGS):
                    yield Loss("it cannot be decoded", found - place)
                place = found
            place += item.size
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
            # The file's last packet may have been stretched to meet the end.
            length = held[-1 if item.size or len(held) == 1 else -2].duration or 0
            shift = (end if item.pts is None else item.pts) - last.pts - length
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
