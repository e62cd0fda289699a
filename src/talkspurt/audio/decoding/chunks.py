"""Formats that hold their samples in one piece behind a header: WAV, RF64, Wave64, AIFF, CAF and AU.

Their writers fill in the sizes last. One that writes to a pipe, or crashes, leaves them wrong.
"""

import re
import struct
from collections.abc import Iterator
from typing import Literal, NamedTuple

from talkspurt.audio.decoding.content import Content

_UNKNOWN_SIZES = (  # what writers to a pipe put in place of a size
    range(0x7EFF_0000, 0x7F00_0100), range(0x7FFF_0000, 0x8000_0100), range(0xFFFF_0000, 1 << 32),
    range(1 << 62, 1 << 64),
)  # fmt: skip
_NAME = re.compile(rb"\w[\w ]{3}|\(c\) ")
_MOST_CHUNKS = 1000  # real files have a dozen
_PCM, _FLOAT, _EXTENSIBLE, _MPEG = 1, 3, 0xFFFE, (0x50, 0x55)  # WAV's numbers for codecs


class Framing(NamedTuple):
    """How a format lays out its chunks. All sizes are in bytes."""

    first: int  # where the first chunk starts
    order: Literal["little", "big"]
    data: bytes  # the name of the chunk that holds the samples
    lead: int = 0  # what that chunk holds before them
    name_size: int = 4
    width: int = 4  # of a size field
    multiple: int = 2  # to which a chunk is padded
    counted: int = 0  # of its own header, in a chunk's size


WAV = Framing(12, "little", b"data")
BIG_WAV = Framing(12, "big", b"data")
WAVE64 = Framing(40, "little", b"data", name_size=16, width=8, multiple=8, counted=24)
AIFF = Framing(12, "big", b"SSND", lead=8)
CAF = Framing(8, "big", b"data", lead=4, width=8, multiple=1)


class Chunk(NamedTuple):
    name: bytes
    start: int  # of its body
    size: int


class Layout(NamedTuple):
    """Where a file's samples lie, and who reads them best."""

    content: Content  # with a header that tells the truth
    start: int
    size: int
    declared: int  # more than `size` if the file is cut short
    reader: Literal["plain", "ffmpeg", "libsndfile"]
    channels: int = 0  # for the plain reader
    rate: int = 0


class HeaderError(Exception):
    """A header that no repair can make true."""


def framing_of(content: Content) -> Framing | None:
    head = content.read(0, 28)
    if head[8:12] == b"WAVE":
        return {b"RIFF": WAV, b"RF64": WAV, b"BW64": WAV, b"RIFX": BIG_WAV}.get(head[:4])
    if head[:4] == b"FORM" and head[8:12] in (b"AIFF", b"AIFC"):
        return AIFF
    return CAF if head[:4] == b"caff" else WAVE64 if head[:4] + head[24:] == b"riffwave" else None


def chunks(content: Content, framing: Framing, start: int | None = None) -> Iterator[Chunk]:
    """The chunks as they are declared, so the last may overrun the content."""
    start = framing.first if start is None else start
    padding = -start % framing.multiple
    for _ in range(_MOST_CHUNKS):
        if padding and not _is_chunk(content, _chunk_at(content, framing, start)):  # some writers leave it out
            start += padding
        if (chunk := _chunk_at(content, framing, start)) is None:
            return
        yield chunk
        start, padding = chunk.start + chunk.size, -chunk.size % framing.multiple


def _chunk_at(content: Content, framing: Framing, start: int) -> Chunk | None:
    header = content.read(start, length := framing.name_size + framing.width)
    size = int.from_bytes(header[framing.name_size :], framing.order) - framing.counted
    return Chunk(header[:4], start + length, max(size, 0)) if len(header) == length else None


def _is_chunk(content: Content, chunk: Chunk | None) -> bool:
    return chunk is not None and bool(_NAME.fullmatch(chunk.name)) and chunk.start + chunk.size <= content.size


def layout_of(content: Content) -> Layout | None:
    """None if the file is of another format, or ends before its samples start."""
    if (framing := framing_of(content)) is None:
        return _au_layout(content)
    before: dict[bytes, Chunk] = {}
    for chunk in chunks(content, framing):
        if chunk.name == framing.data:
            return _layout(_without_spare_headers(content, chunk.start + framing.lead), framing, before, chunk)
        before[chunk.name] = chunk
    return None


def _without_spare_headers(content: Content, size: int) -> Content:
    """libsndfile, unable to go back in a pipe, writes its header twice before the samples and once after them."""
    if content.read(size, 16) != (magic := content.read(0, 16)):
        return content
    return content.part(size, content.size - size * (content.read(content.size - size, 16) == magic))


def _layout(content: Content, framing: Framing, before: dict[bytes, Chunk], data: Chunk) -> Layout:
    form_chunk = before.get(b"fmt ") or before.get(b"COMM") or before.get(b"desc")
    form = (content.read(form_chunk.start, min(form_chunk.size, 32)) if form_chunk else b"").ljust(32, b"\0")
    field, width, declared = data.start - framing.width, framing.width, data.size
    if framing is WAV and b"ds64" in before:
        field, width = before[b"ds64"].start + 8, 8
        declared = int.from_bytes(content.read(field, width), "little")
    start = data.start + framing.lead
    stated = declared - framing.lead
    size, declared = _extent(content, framing, start, max(stated, 0))
    layout, frame = _described(Layout(content, start, size, declared, "ffmpeg"), framing, form)
    if size == stated:
        return layout

    whole = size - size % max(frame, 1)
    if start + whole >> 8 * width and (framing is not WAV or layout.reader == "libsndfile"):
        raise HeaderError("it holds more than the 4 GB that its format can count")
    content = content.part(0, start + whole)
    sizes = [(field, width, framing.lead + framing.counted + whole)]
    if framing is WAVE64 or width == 4:  # the size of the whole file
        sizes.append((framing.name_size, width, content.size - (framing.name_size + width - framing.counted)))
    if framing is AIFF and form_chunk and layout.reader == "ffmpeg":
        sizes.append((form_chunk.start + 2, 4, whole // max(frame, 1)))
    for place, length, value in sizes:  # FFmpeg reads a WAV of the greatest size to its end
        content = content.patched(place, min(value, 256**length - 1).to_bytes(length, framing.order))
    return layout._replace(content=content, size=whole, declared=declared if declared > size else whole)


def _described(layout: Layout, framing: Framing, form: bytes) -> tuple[Layout, int]:
    """The layout with its reader, and the bytes in a frame or block, from the chunk that describes the samples.

    FFmpeg is the quicker for common samples. It takes big-endian WAV for little-endian, and lacks or misreads several
    telephone codecs.
    """
    if framing is CAF:
        return layout, int.from_bytes(form[16:20])
    if framing is AIFF:
        channels, _, bits = struct.unpack_from(">HIH", form)
        compressed = layout.content.read(8, 4) == b"AIFC"
        return (layout._replace(reader="libsndfile"), 1) if compressed else (layout, channels * -(-bits // 8))
    fields = struct.unpack_from(("<" if framing.order == "little" else ">") + "HHIIHH8xH", form)
    codec, channels, rate, per_second, per_frame, bits, inner_codec = fields
    if codec not in (_PCM, _FLOAT, _EXTENSIBLE):
        return layout._replace(reader="ffmpeg" if codec in _MPEG else "libsndfile"), per_frame
    # If the numbers disagree, one of them lies and every time would be wrong; unless a factor was merely left out.
    frame = channels * -(-bits // 8)
    sloppy = (0, rate, rate * channels, rate * -(-bits // 8), 8 * rate * frame)
    if per_second != rate * frame and (per_frame != frame or per_second not in sloppy):
        raise HeaderError("its header contradicts itself about the rate, the channels or the bits")
    if framing is BIG_WAV:
        return layout._replace(reader="libsndfile"), frame
    plain = bits == 16 and channels and _PCM in (codec, inner_codec if codec == _EXTENSIBLE else 0)
    return layout._replace(reader="plain" if plain else "ffmpeg", channels=channels, rate=rate), frame


def _au_layout(content: Content) -> Layout | None:
    head = content.read(0, 12)
    if len(head) < 12 or head[:4] not in (b".snd", b"dns."):
        return None
    start, declared = struct.unpack((">" if head[:4] == b".snd" else "<") + "4xII", head)
    size, declared = _extent(content, AIFF, start, declared)
    return Layout(content.part(0, start + size).patched(8, b"\xff" * 4), start, size, declared, "libsndfile")


def _extent(content: Content, framing: Framing, start: int, declared: int) -> tuple[int, int]:
    """The bytes of samples that there are, and that there should be."""
    if _ends_at(content, framing, start + declared):
        return declared, declared
    size = max(content.size - start, 0)
    return size, size if any(declared in sizes for sizes in _UNKNOWN_SIZES) else max(declared, size)


def _ends_at(content: Content, framing: Framing, position: int) -> bool:
    """Whether nothing follows `position` but padding, another chunk or a tag."""
    if position > content.size:
        return False
    for start in (position, position + (-position % framing.multiple or 1)):
        chunk = _chunk_at(content, framing, start)
        if chunk is None or chunk.name[:3] == b"ID3" or (chunk.name[:3] == b"TAG" and content.size - start <= 128):
            return True
        if _is_chunk(content, chunk):
            return True
    return False
