"""What a recording says about itself, read so that edited audio can say it too.

Nothing that holds or describes the sound itself is kept: it would be wrong after an edit, or give a voice away.
"""

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field

from talkspurt.audio import wav_chunks
from talkspurt.audio.decoding.chunks import BIG_WAV, WAV, Chunk, chunks, framing_of
from talkspurt.audio.decoding.container import demuxer, logged_errors
from talkspurt.audio.decoding.content import Content
from talkspurt.audio.decoding.integrity import without_tags
from talkspurt.audio.decoding.media import MediaFile, UnknownFormat
from talkspurt.audio.source import Source
from talkspurt.audio.wav_chunks import Body
from talkspurt.support.errors import TalkspurtError
from talkspurt.support.files import unreadable

MOST_BYTES = 15 << 20  # of metadata; a FLAC file's tags must stay below 16 MB
_TECHNICAL = re.compile(  # tags about the old file's encoding or its sound
    "encoder|major_brand|minor_version|compatible_brands|handler_name|vendor_id|duration|tlen|bps(-.*)?|number_of_.*"
    "|_statistics_.*|replaygain_.*|mp3gain_.*|r128_.*|itunsmpb|itunnorm|acoustid_.*|.*md5.*|.*checksum.*|id3v2_priv.*"
    "|serato_.*|waveformatextensible_.*",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Metadata:
    """`Metadata(time_reference=seconds)` holds nothing but the time at which a recording starts."""

    time_reference: float | None = None  # BWF's, in seconds since midnight; it overrides the one in `chunks`
    tags: Mapping[str, str] = field(default_factory=dict)  # all that is text, by FFmpeg's names
    chunks: tuple[Body, ...] = ()  # of a WAV file, for another WAV file
    left_out: tuple[str, ...] = ()  # what the source has besides, for a warning when the rest is written


def read_metadata(source: Source) -> Metadata:
    """The metadata of a source that is still open. An array has none."""
    if (media := source.media) is None:
        return Metadata()
    try:
        tags, left_out = _tags(media)
        kept = []
        for name, body in _stored_chunks(media):
            if (safe := wav_chunks.without_sound(name, body)) is not None:
                kept.append((name, safe))
            if safe != body:
                left_out.append(("part of " if safe else "") + wav_chunks.described(name))
    except OSError as error:
        raise unreadable(media.name, error) from error
    tags |= wav_chunks.as_tags(kept)
    samples = next((tags.pop(key) for key in list(tags) if key.lower() == "time_reference"), "")
    start = int(samples) / source.recorded[0].rate if re.fullmatch("[0-9]{1,20}", samples) else None
    return Metadata(start, tags, tuple(kept), tuple(dict.fromkeys(left_out)))


def _tags(media: MediaFile) -> tuple[dict[str, str], list[str]]:
    """The tags that FFmpeg finds, and what it finds besides."""
    found: dict[str, str] = {}
    left_out: list[str] = []
    for content in (media.content, media.stored)[: 1 + bool(media.content.offset)]:  # the latter has a leading tag
        with suppress(UnknownFormat), logged_errors(), demuxer(content) as container:
            for stream in container.streams.audio[:1]:  # where Ogg keeps them
                found |= {key: value for key, value in stream.metadata.items() if (key, value) != ("language", "und")}
            found |= container.metadata
            if any(stream.disposition & stream.disposition.attached_pic for stream in container.streams.video):
                left_out.append("its cover picture")
    if sum(map(len, found.values())) > MOST_BYTES:
        raise _too_much(media)
    texts = {key: value.encode(errors="surrogateescape") for key, value in found.items()}
    return {
        wav_chunks.text(key.encode(errors="surrogateescape")): wav_chunks.text(wav_chunks.without_notes(value))
        for key, value in texts.items()
        if not _TECHNICAL.fullmatch(key)
    }, left_out


def _stored_chunks(media: MediaFile) -> Iterator[Body]:
    size, stored = 0, without_tags(media.stored)
    for chunk, content in _wav_chunks(media) if framing_of(stored) in (WAV, BIG_WAV) else _flac_chunks(stored):
        if chunk.name in wav_chunks.OF_THE_SOUND or chunk.start + chunk.size > content.size:
            continue
        if (size := size + chunk.size * (chunk.name in wav_chunks.KEPT)) > MOST_BYTES:
            raise _too_much(media)
        body = content.read(chunk.start, chunk.size if chunk.name in wav_chunks.KEPT else 0)
        if framing_of(stored) is not BIG_WAV or chunk.name in wav_chunks.TEXTS:  # numbers would be in the wrong order
            yield chunk.name, body


def _wav_chunks(media: MediaFile) -> Iterator[tuple[Chunk, Content]]:
    """The samples are stepped over by their true size, which only RF64's own chunk may tell."""
    if (layout := media.layout) is None or (framing := framing_of(layout.content)) is None:
        return
    for chunk in chunks(layout.content, framing):
        if chunk.name == b"data":
            break
        yield chunk, layout.content
    for chunk in chunks(layout.content, framing, layout.start + layout.size):
        yield chunk, layout.content


def _flac_chunks(content: Content) -> Iterator[tuple[Chunk, Content]]:
    """The chunks of a WAV file that `flac --keep-foreign-metadata` has packed, each in a block of its own."""
    start, last = 4, content.read(0, 4) != b"fLaC"
    for _ in range(1000):
        if last or len(header := content.read(start, 16)) < 16:
            return
        if header[0] & 0x7F == 2 and header[4:8] == b"riff" and header[8:12] not in (b"RIFF", b"RF64"):
            yield Chunk(header[8:12], start + 16, int.from_bytes(header[12:], "little")), content
        start, last = start + 4 + int.from_bytes(header[1:4]), header[0] > 0x7F


def _too_much(media: MediaFile) -> TalkspurtError:
    return TalkspurtError(f"{media.name}: its metadata is over the limit of {MOST_BYTES >> 20} MB")
