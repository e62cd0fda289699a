"""The metadata chunks of WAV: which may be copied, and how they turn into tags and back.

`bext` is Broadcast WAV's (EBU Tech 3285), `guan` is GUANO, and `wamd` is Wildlife Acoustics' own.
"""

import re
import struct
from collections.abc import Iterable, Mapping

Body = tuple[bytes, bytes]  # a chunk's name, and what it holds

TEXTS = {b"guan": "GUANO", b"iXML": "iXML", b"axml": "aXML", b"_PMX": "XMP"}  # with the tag for each
# Only what is known to hold no sound is kept.
KEPT = {*TEXTS, b"bext", b"LIST", b"id3 ", b"ID3 ", b"wamd", b"cart", b"cue ", b"plst", b"smpl", b"inst", b"acid"}
OF_THE_SOUND = {  # the samples and their form, padding, peaks and checksums
    b"data", b"fmt ", b"fact", b"ds64", b"JUNK", b"junk", b"PAD ", b"FLLR", b"filr", b"elm1",
    b"PEAK", b"levl", b"ovwf", b"MD5 ", b"md5 ", b"qlty", b"mext",
}  # fmt: skip
_BEXT_TEXTS = {  # where each field starts, and its bytes
    "bwf_description": (0, 256), "originator": (256, 32), "originator_reference": (288, 32),
    "origination_date": (320, 10), "origination_time": (330, 8),
}  # fmt: skip
_BEXT_TIME, _BEXT_SIZE = slice(338, 346), 602  # the coding history follows
_INFO = {
    "title": b"INAM", "artist": b"IART", "comment": b"ICMT", "copyright": b"ICOP", "date": b"ICRD", "genre": b"IGNR",
    "album": b"IPRD", "language": b"ILNG", "track": b"IPRT", "encoded_by": b"ITCH",
}  # fmt: skip
_VOICE_NOTE = 0x0D  # the field of `wamd` that holds a WAV file
_EMBEDDED_WAV = re.compile(rb"^[^:\n]*:\s*UklGR[\w+/]{6}XQVZF.*\n?", re.MULTILINE)  # in base64
_ID3_BINARIES = re.compile(b"GEOB|ATXT|PRIV")  # frames that may hold sound, or pictures of it


def text(stored: bytes) -> str:
    """Up to the first zero. Old recorders write Windows' Latin alphabet."""
    stored = stored.partition(b"\0")[0]
    try:
        return stored.decode()
    except UnicodeDecodeError:
        return stored.decode("cp1252", "replace")


def described(name: bytes) -> str:
    return f"its {name.decode('latin-1').strip()!a} chunk"


def without_notes(guano: bytes) -> bytes:
    """GUANO without the fields that hold a spoken note."""
    return _EMBEDDED_WAV.sub(b"", guano)


def without_sound(name: bytes, body: bytes) -> bytes | None:
    """The chunk's body without any sound in it, or None if that cannot be promised."""
    if name not in KEPT or (name.lower() == b"id3 " and _ID3_BINARIES.search(body)):
        return None
    if name == b"LIST":
        known = body[:4] in (b"INFO", b"adtl")
        return body[:4] + _without_field(body[4:], b"file", padded=True) if known else None
    if name == b"wamd":
        return _without_field(body, _VOICE_NOTE.to_bytes(2, "little"), padded=False)
    return without_notes(body) if name == b"guan" else body


def _without_field(fields: bytes, name: bytes, *, padded: bool) -> bytes:
    """Each field has a name, four bytes for its size, and a value."""
    kept, start = bytearray(), 0
    while start < len(fields):
        size = int.from_bytes(fields[start + len(name) : start + len(name) + 4], "little")
        end = start + len(name) + 4 + size + size % 2 * padded
        if not fields.startswith(name, start):
            kept += fields[start:end]
        start = end
    return bytes(kept)


def as_tags(chunks: Iterable[Body]) -> dict[str, str]:
    """The text of those chunks that FFmpeg does not read, or mixes up with others."""
    tags = {}
    for name, body in chunks:
        if name in TEXTS:
            tags[TEXTS[name]] = text(body)
        elif name == b"bext" and len(body) >= _BEXT_TIME.stop:
            tags |= {key: text(body[start : start + size]) for key, (start, size) in _BEXT_TEXTS.items()}
            tags["coding_history"] = text(body[_BEXT_SIZE:])
            tags["time_reference"] = str(int.from_bytes(body[_BEXT_TIME], "little"))
    return {key: value for key, value in tags.items() if value}


def without_tag(chunks: Iterable[Body]) -> list[str]:
    """What no tag can stand for."""
    tagged = (*TEXTS, b"bext", b"id3 ", b"ID3 ")
    return [described(name) for name, body in chunks if name not in tagged and not body.startswith(b"INFO")]


def from_tags(tags: Mapping[str, str], *, broadcast: bool) -> list[Body]:
    """Chunks for all tags. Those that have no other place go into an ID3 tag."""
    rest = {key.lower(): (key, value) for key, value in tags.items()}

    def take(key: str, most: int | None = None) -> bytes:
        fits = key in rest and (most is None or len(rest[key][1].encode()) <= most)
        return rest.pop(key)[1].encode() if fits else b""

    chunks = []
    if broadcast:
        fields = b"".join(take(key, size).ljust(size, b"\0") for key, (_, size) in _BEXT_TEXTS.items())
        chunks.append((b"bext", fields.ljust(_BEXT_SIZE, b"\0") + take("coding_history")))
    chunks += [(name, body + b" " * (len(body) % 2)) for name, key in TEXTS.items() if (body := take(key.lower()))]
    if info := [(name, body + b"\0") for key, name in _INFO.items() if (body := take(key))]:
        chunks.append((b"LIST", b"INFO" + packed(info)))
    if rest:
        frames = [b"\3" + f"{key}\0{value}".encode() for key, value in rest.values()]  # 3 stands for UTF-8
        tag = b"".join(b"TXXX" + _id3_size(len(frame)) + b"\0\0" + frame for frame in frames)
        chunks.append((b"id3 ", b"ID3\4\0\0" + _id3_size(len(tag)) + tag))
    return chunks


def _id3_size(size: int) -> bytes:
    return bytes(size >> shift & 0x7F for shift in (21, 14, 7, 0))


def timed(chunks: Iterable[Body], samples: int | None) -> list[Body]:
    """The chunks with a time reference of so many samples."""
    chunks = list(chunks)
    if samples is None:
        return chunks
    at = next((place for place, (name, _) in enumerate(chunks) if name == b"bext"), None)
    bext = bytearray(bytes(_BEXT_SIZE) if at is None else chunks.pop(at)[1].ljust(_BEXT_TIME.stop, b"\0"))
    bext[_BEXT_TIME] = samples.to_bytes(8, "little")
    chunks.insert(at or 0, (b"bext", bytes(bext)))
    return chunks


def packed(chunks: Iterable[Body]) -> bytes:
    return b"".join(struct.pack("<4sI", name, len(body)) + body + bytes(len(body) % 2) for name, body in chunks)
