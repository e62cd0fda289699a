"""A file that holds audio: what state it is in, and which library reads it."""

import math
from collections.abc import Sequence
from contextlib import suppress

from talkspurt.audio import integrity
from talkspurt.audio.chunks import HeaderError, layout_of
from talkspurt.audio.content import Content
from talkspurt.audio.samples import Recorded, Span
from talkspurt.support.errors import TalkspurtError


class UnknownFormat(Exception):
    """One library cannot open the file. Another may."""


class MediaFile:
    """`content` is what decoders get: the `stored` bytes without leading tags, and with true sizes in the header."""

    def __init__(self, stored: Content, name: str, salvage: bool) -> None:
        self.stored, self.name, self.salvage = stored, name, salvage
        if not stored.size:
            raise TalkspurtError(f"{name}: the file is empty")
        content = integrity.without_tags(stored)
        try:
            self.layout = layout = layout_of(content)
            self.findings = (
                integrity.Findings(layout.content, cut=layout.size < layout.declared)
                if layout
                else integrity.inspect(content)
            )
        except HeaderError as error:
            raise self.damaged(str(error)) from error
        self.content = self.findings.content

    def damaged(self, cause: str) -> TalkspurtError:
        return TalkspurtError(f"{self.name}: the file is damaged: {cause}")

    def tolerate(self, cause: str) -> None:
        """Raise damage that salvage gets past, unless that was asked for."""
        if not self.salvage:
            raise self.damaged(f"{cause}; --salvage reads what is there")

    def missing_end(self, seconds: float) -> list[Span]:
        """What the file lacks if it is cut short after so many seconds."""
        if not self.findings.cut:
            return []
        layout = self.layout
        return [(seconds, round(seconds * layout.declared / layout.size, 9) if layout else math.inf)]


def streams_of(media: MediaFile) -> Sequence[Recorded]:
    """All audio streams of the file."""
    if media.layout and not media.layout.size:
        raise TalkspurtError(f"{media.name}: the audio stream is empty")
    try:
        streams = _opened(media)
    except UnknownFormat as error:
        if media.findings.cut:
            raise media.damaged("it is cut short, and lacks what even --salvage needs to read it") from error
        raise TalkspurtError(f"{media.name}: {error}") from error
    if media.findings.cut or media.findings.holes:
        media.tolerate("it is cut short" if media.findings.cut else "some of its fragments cannot be read")
    return streams


def _opened(media: MediaFile) -> Sequence[Recorded]:
    """Each library is imported only here, as loading it takes longer than detecting in a short file."""
    reader = media.layout.reader if media.layout else None
    if reader == "plain":
        from talkspurt.audio.plain_wav import PlainWav

        return [PlainWav(media)]
    if reader == "libsndfile":
        with suppress(UnknownFormat):
            return _through_libsndfile(media)
    from talkspurt.audio.decode import file_streams

    try:
        return file_streams(media)
    except UnknownFormat:
        # libsndfile has some old formats of speech research too. With MP3 it would print its complaints.
        if not reader and media.content.read(0, 1) != b"\xff" and media.content.read(0, 3) not in (b"RIF", b"ID3"):
            with suppress(UnknownFormat):
                return _through_libsndfile(media)
        raise


def _through_libsndfile(media: MediaFile) -> Sequence[Recorded]:
    from talkspurt.audio.sndfile import SndfileChannels

    return [SndfileChannels(media)]
