"""Opening a media file in PyAV, safely and as often as needed."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

import av
import av.logging
from av.container import InputContainer

from talkspurt.audio.decoding.content import Content, Cursor
from talkspurt.audio.decoding.media import UnknownFormat
from talkspurt.audio.interrupts import uninterrupted

_OPTIONS = {"protocol_whitelist": "none"}  # a playlist in disguise must not reach other files or the network
_WAV_OPTIONS = {
    "max_size": str(1 << 17),  # bytes in a WAV packet; small ones cost more in calls than in decoding
    "max_probe_packets": "1",  # or 32 of those packets are searched for compressed audio in disguise
}
_logging = threading.Lock()  # FFmpeg's log level belongs to the whole process
_listeners = 0
_level_before: int | None = None


def demuxer(content: Content, *, wav: bool = False) -> InputContainer:
    """A new demuxer with its own position in the file."""
    options = _OPTIONS | _WAV_OPTIONS if wav else _OPTIONS
    try:
        return av.open(Cursor(content), "r", container_options=options, metadata_errors="surrogateescape")
    except (av.FFmpegError, OSError) as error:
        raise UnknownFormat(f"not an audio or video file, or its header is damaged ({error.strerror})") from error


@contextmanager
def logged_errors() -> Iterator[list[tuple[int, str, str]]]:
    """The (level, component, message) errors that FFmpeg logs in this thread.

    Demuxers skip over damage and tell only their log. Without it, damage would pass for a gap.
    """
    global _listeners, _level_before
    with _logging:
        if not _listeners:
            _level_before = av.logging.get_level()
            av.logging.set_level(av.logging.ERROR)
            av.logging.set_skip_repeated(False)  # or a second file with the same damage would pass
        _listeners += 1
    try:
        with uninterrupted(), av.logging.Capture() as entries:
            yield entries
    finally:
        with _logging:
            _listeners -= 1
            if not _listeners:
                av.logging.set_level(_level_before)
                av.logging.set_skip_repeated(True)
