"""Which library reads a file."""

from collections.abc import Sequence
from contextlib import suppress

from talkspurt.audio.decoding.media import MediaFile, UnknownFormat
from talkspurt.audio.samples import Recorded
from talkspurt.support.errors import TalkspurtError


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
        from talkspurt.audio.decoding.plain_wav import PlainWav

        return [PlainWav(media)]
    if reader == "libsndfile":
        with suppress(UnknownFormat):
            return _through_libsndfile(media)
    from talkspurt.audio.decoding.decode import file_streams

    try:
        return file_streams(media)
    except UnknownFormat:
        # libsndfile has some old formats of speech research too. With MP3 it would print its complaints.
        if not reader and media.content.read(0, 1) != b"\xff" and media.content.read(0, 3) not in (b"RIF", b"ID3"):
            with suppress(UnknownFormat):
                return _through_libsndfile(media)
        raise


def _through_libsndfile(media: MediaFile) -> Sequence[Recorded]:
    from talkspurt.audio.decoding.sndfile import SndfileChannels

    return [SndfileChannels(media)]
