"""What a WAV, Ogg or MP3 file's own framing says about its length, where FFmpeg would stop without a word."""

import os
import struct
from typing import IO, Literal

Verdict = Literal["sound", "stale", "cut", "contradictory"]

_UNKNOWN_SIZES = (range(0x7FFF_0000, 0x8000_0100), range(0xFFFF_0000, 1 << 32))  # from writers to a pipe
_LONGEST_OGG_PAGE = 65_307  # bytes (RFC 3533)
_MOST_CHUNKS = 1000  # before the samples; real files have a dozen


def inspect(file: IO[bytes]) -> Verdict:
    """`stale` if samples go on beyond the declared size, `cut` if the file ends before it should."""
    size = file.seek(0, os.SEEK_END)
    file.seek(0)
    head = file.read(12)
    if head[:4] in (b"RIFF", b"RF64", b"BW64") and head[8:] == b"WAVE":
        return _inspect_wav(file, size)
    return _inspect_ogg(file, size) if head[:4] == b"OggS" else "sound"


def counts_mp3_frames(file: IO[bytes]) -> bool:
    """Whether an MP3 has the header that gives its length. Without one, FFmpeg guesses from the bit rate."""
    file.seek(0)
    tag = file.read(10)
    if tag[:3] == b"ID3":
        file.seek(10 + sum(byte << shift for byte, shift in zip(tag[6:], (21, 14, 7, 0), strict=False)))
    first_frame = file.read(60)
    return any(mark in first_frame for mark in (b"Xing", b"Info", b"VBRI"))


def _inspect_wav(file: IO[bytes], size: int) -> Verdict:
    long_length = None
    for _ in range(_MOST_CHUNKS):
        if len(header := file.read(8)) < 8:
            break
        kind, length = struct.unpack("<4sI", header)
        start = file.tell()
        if kind == b"ds64":
            long_length = int.from_bytes(file.read(16)[8:], "little")
        elif kind == b"fmt " and _contradicts_itself(file.read(16)):
            return "contradictory"
        elif kind == b"data":
            if long_length is not None:
                length = long_length
            elif any(length in sizes for sizes in _UNKNOWN_SIZES) and not _ends_at(file, start + length, size):
                return "stale"
            if _ends_at(file, start + length, size):
                return "sound"
            return "cut" if start + length > size else "stale"
        file.seek(start + length + length % 2)
    return "sound"


def _contradicts_itself(form: bytes) -> bool:
    """Whether plain samples' rate, channels and size disagree with their bytes a second.

    Then one of them lies, and every time would be wrong; unless a sloppy writer merely left out a factor.
    """
    if len(form) < 16:
        return False
    codec, channels, rate, per_second, per_frame, bits = struct.unpack("<HHIIHH", form)
    size = channels * -(-bits // 8)
    sloppy = (0, rate, rate * channels, rate * -(-bits // 8), 8 * rate * size)
    return codec in (1, 3, 0xFFFE) and per_second != rate * size and (per_frame != size or per_second not in sloppy)


def _ends_at(file: IO[bytes], position: int, size: int) -> bool:
    """Whether nothing follows `position` but a pad byte, another chunk or an ID3 tag."""
    if position > size:
        return False
    file.seek(position)
    following = file.read(9)
    for header in (following[:8], following[1:]):
        if len(header) < 8 or header[:3] == b"ID3" or (header[:3] == b"TAG" and size - position <= 129):
            return True
        named = header[:4].replace(b" ", b"a").replace(b"_", b"a").isalnum()
        if named and position + 8 + int.from_bytes(header[4:], "little") <= size:
            return True
    return False


def _inspect_ogg(file: IO[bytes], size: int) -> Verdict:
    """A recorder that is stopped may leave out the end-of-stream flag, but it writes whole pages."""
    file.seek(max(size - _LONGEST_OGG_PAGE, 0))
    tail = file.read()
    page = tail[tail.rfind(b"OggS\0") :]
    whole = len(page) >= 27 and len(page) >= 27 + page[26] + sum(page[27 : 27 + page[26]])
    return "sound" if whole and page.startswith(b"OggS") else "cut"
