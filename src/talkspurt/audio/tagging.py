"""Metadata on its way into a new file, in the form that the file's format takes."""

import logging
import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from talkspurt.audio import wav_chunks
from talkspurt.audio.metadata import Metadata

_DAY = 24 * 3600  # seconds
_COMMENT_FRAME = 21  # bytes that FFmpeg puts around a WAV's comment: LIST, INFO and ICMT, two sizes, and a zero
_ITUNES = {  # the tags that M4A has atoms for
    "title", "artist", "album_artist", "album", "composer", "date", "comment", "genre", "copyright", "grouping",
    "lyrics", "description", "synopsis", "show", "episode_id", "network", "keywords", "track", "disc", "compilation",
    "creation_time",
}  # fmt: skip
_log = logging.getLogger("talkspurt")


class Tagging(NamedTuple):
    """FFmpeg cannot write chunks that it does not know. It gets a comment of their size, and they take its place."""

    tags: dict[str, str]
    options: dict[str, str]  # the muxer's
    chunks: Sequence[wav_chunks.Body] = ()


def tagging(metadata: Metadata | None, path: Path, container: str, rate: int) -> Tagging:
    """What `container`, as FFmpeg names it, cannot hold is left out with a warning: the sound matters more."""
    if metadata is None:
        return Tagging({}, {})
    samples = None
    if (start := metadata.time_reference) is not None:
        samples = min(round((start % _DAY if start < 0 else start) * rate), 2**64 - 1)
    lost = [*metadata.left_out, *(wav_chunks.without_tag(metadata.chunks) if container != "wav" else [])]
    if lost:
        _log.warning(f"{path}: has the input's metadata except for {', '.join(dict.fromkeys(lost))}")

    if container == "wav":
        chunks = metadata.chunks or wav_chunks.from_tags(metadata.tags, broadcast=samples is not None)
        if not (chunks := wav_chunks.timed(chunks, samples)):
            return Tagging({}, {})
        if len(wav_chunks.packed(chunks)) <= _COMMENT_FRAME:
            chunks.append((b"JUNK", bytes(8)))
        return Tagging({"comment": " " * (len(wav_chunks.packed(chunks)) - _COMMENT_FRAME)}, {}, chunks)

    tags = dict(metadata.tags) | ({} if samples is None else {"time_reference": str(samples)})
    if container in ("flac", "ogg", "opus"):  # the name of a Vorbis comment is plain ASCII, and ends at "="
        return Tagging({re.sub("[^ -<>-}]", "_", key): value for key, value in tags.items()}, {})
    if container == "aiff" and tags:
        return Tagging(tags, {"write_id3v2": "1"})
    unusual = container == "ipod" and not _ITUNES.issuperset(map(str.lower, tags))
    return Tagging(tags, {"movflags": "use_metadata_tags"} if unusual else {})
