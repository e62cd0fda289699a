"""What a compressed file's own framing says about its length, where FFmpeg would stop or go on without a word."""

import re
import struct
from typing import NamedTuple

from talkspurt.audio.decoding.chunks import HeaderError
from talkspurt.audio.decoding.content import Content

TRANSPORT_PIECES = ((0, 188), (4, 192))  # bytes before the "G", and in all; without and with a camcorder's clock
_LONGEST_OGG_PAGE = 65_307  # bytes (RFC 3533)
_MOST_HOLES = 1000  # in a fragmented MP4; reading ends at the next
_MATROSKA, _SEGMENT, _CLUSTER = b"\x1a\x45\xdf\xa3", b"\x18\x53\x80\x67", b"\x1f\x43\xb6\x75"  # RFC 9559
_UNKNOWN_SIZE = rb"(\xff|\x01\xff{7})"
_BEHIND_TAGS = (b"RIF", b"RF64", b"FORM", b"fLaC", b"OggS", b"ID3")


class Findings(NamedTuple):
    content: Content
    cut: bool = False  # it stops short
    holes: bool = False  # parts of it were unreadable, and are hidden
    timed: bool = False  # its header gives its length, which FFmpeg need not guess
    frames: int = 0  # how many an MP3 has, if it says so and is of its full size
    browser: bool = False  # it was recorded in a browser, which may stop in the middle of a block


def without_tags(content: Content) -> Content:
    """The file behind the ID3 tags that taggers put before any format."""
    for _ in range(10):
        if len(tag := content.read(0, 10)) < 10 or tag[:3] != b"ID3":
            break
        size = 10 + sum(byte << shift for byte, shift in zip(tag[6:], (21, 14, 7, 0), strict=True))
        size += 10 * bool(tag[5] & 0x10)  # a footer
        following = content.read(size, 4096)
        if (unpadded := following.lstrip(b"\0")).startswith(_BEHIND_TAGS):
            size += len(following) - len(unpadded)
        content = content.part(size, content.size)
    return content


def inspect(content: Content) -> Findings:
    head = content.read(0, 1024)
    if head[:4] == b"OggS":
        return _inspect_ogg(content)
    if head[:4] == _MATROSKA:
        return _inspect_matroska(content, head)
    if head[4:8] == b"ftyp":
        return _inspect_mp4(content)
    for lead, size in TRANSPORT_PIECES:
        if head[lead::size][:5] == b"GGGGG":
            return Findings(content, cut=content.read(content.size - 188, 1) != b"G")
    if head[:4] + head[8:12] == b"RIFFAVI ":
        return Findings(content, cut=content.size < 8 + int.from_bytes(head[4:8], "little") < 2**32)
    if found := re.search(b"Xing|Info|VBRI", head[:60]):
        return _inspect_mp3(content, head[found.start() :].ljust(16, b"\0"))
    return Findings(content, timed=head[:4] == b"fLaC")


def _inspect_mp3(content: Content, header: bytes) -> Findings:
    """The header in the first frame may count frames and bytes. Some writers count in tags that are since gone."""
    if header[:4] == b"VBRI" or header[7] & 3 != 3:
        return Findings(content, timed=True)
    frames, size = struct.unpack_from(">II", header, 8)
    return Findings(content, timed=True, frames=frames if content.size >= size else 0)


def _inspect_ogg(content: Content) -> Findings:
    """A recorder that is stopped may leave out the end-of-stream flag, but it writes whole pages."""
    tail = content.read(max(content.size - _LONGEST_OGG_PAGE, 0), _LONGEST_OGG_PAGE)
    page = tail[tail.rfind(b"OggS\0") :]
    whole = len(page) >= 27 and len(page) >= 27 + page[26] + sum(page[27 : 27 + page[26]])
    whole = whole and page.startswith(b"OggS")
    return Findings(content, cut=not whole, timed=whole)


def _inspect_matroska(content: Content, head: bytes) -> Findings:
    """A finished file gives its segment's size. Browsers never do; they write WebM, or clusters of no size either."""
    if not re.search(re.escape(_SEGMENT) + _UNKNOWN_SIZE, head):
        return Findings(content, timed=True)
    return Findings(content, browser=b"webm" in head[:64] or bool(re.search(_CLUSTER + _UNKNOWN_SIZE, head)))


def _inspect_mp4(content: Content) -> Findings:
    """An MP4 needs its index. FFmpeg compares the sound with it."""
    start = 0
    while start < content.size:
        name, end = _box(content, start)
        if name == b"moov" and end <= content.size:
            fragmented = content.part(start, end).find(b"mvex\0\0\0", 0) is not None
            return _inspect_fragments(content, end) if fragmented else Findings(content, timed=True)
        if not name and content.find(b"moov", start) is not None:  # FFmpeg may yet find its way there
            return Findings(content, timed=True)
        start = end if name else content.size
    raise HeaderError("it lacks its index, which a recorder writes last, so not even --salvage can read it")


def _inspect_fragments(content: Content, start: int) -> Findings:
    """Each fragment has an index of its own, so damage can be hidden in a box that readers step over."""
    holes = 0
    while start < content.size:
        name, end = _box(content, start)
        if name and end <= content.size and (name != b"moof" or _whole_fragment(content, start)):
            start = end
        elif holes < _MOST_HOLES and (following := _next_fragment(content, start)):
            content = content.patched(start, b"\0\0\0\1free" + (following - start).to_bytes(8))
            start, holes = following, holes + 1
        elif name == b"mfra" or content.read(start, 3) == b"TAG":  # no sound comes after these
            break
        else:
            return Findings(content if name == b"mdat" else content.part(0, start), cut=True, holes=holes > 0)
    return Findings(content, holes=holes > 0, timed=True)


def _box(content: Content, start: int) -> tuple[bytes, int]:
    """The name and end of an MP4 box. It has no name if it is junk."""
    header = content.read(start, 16)
    size = int.from_bytes(header[:4])
    size = {0: content.size - start, 1: int.from_bytes(header[8:])}.get(size, size)
    return header[4:8] if size >= 8 and re.fullmatch(rb"[\w ]{4}", header[4:8]) else b"", start + size


def _whole_fragment(content: Content, start: int) -> bool:
    return content.read(start + 12, 4) == b"mfhd" and bool(_box(content, _box(content, start)[1])[0])


def _next_fragment(content: Content, start: int) -> int | None:
    """The next fragment that says at what time it starts."""
    while (found := content.find(b"moof", start + 20)) is not None:
        start = found - 4
        if _whole_fragment(content, start) and b"tfdt" in content.read(start, 128):
            return start
    return None
