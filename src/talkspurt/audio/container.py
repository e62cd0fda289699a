"""Opening a media file in PyAV, safely and as often as needed."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO

import av
import av.logging
from av.container import InputContainer

from talkspurt.audio import integrity
from talkspurt.audio.cursor import Cursor
from talkspurt.audio.interrupts import uninterrupted
from talkspurt.support.errors import TalkspurtError

_OPTIONS = {
    "protocol_whitelist": "none",  # a playlist in disguise must not reach other files or the network
    "max_size": str(1 << 17),  # bytes in a WAV packet; small ones cost more in calls than in decoding
    "max_probe_packets": "1",  # or 32 of those packets are searched for compressed audio in disguise
}
_logging = threading.Lock()  # FFmpeg's log level belongs to the whole process
_listeners = 0
_level_before: int | None = None


class MediaFile:
    """A seekable binary file that holds audio."""

    def __init__(self, file: IO[bytes], name: str, verdict: integrity.Verdict) -> None:
        self.name = name
        self._file, self._turn = file, threading.Lock()
        if verdict == "cut":
            raise self.damaged("it is cut short")
        if verdict == "contradictory":
            raise self.damaged("its header contradicts itself about the rate, the channels or the bits")
        # Formats, as FFmpeg names them, whose streams' lengths are declared and not estimated
        self.declaring = ("flac", "aiff", "mov", *["mp3"] * integrity.counts_mp3_frames(file))
        self._options = _OPTIONS | ({"ignore_length": "1"} if verdict == "stale" else {})

    def open(self) -> InputContainer:
        """A new demuxer with its own position in the file."""
        try:
            return av.open(
                Cursor(self._file, self._turn), "r", container_options=self._options, metadata_errors="replace"
            )
        except (av.FFmpegError, OSError) as error:
            raise TalkspurtError(
                f"{self.name}: not an audio or video file, or its header is damaged ({error.strerror})"
            ) from error

    def damaged(self, cause: str) -> TalkspurtError:
        return TalkspurtError(f"{self.name}: the file is damaged: {cause}")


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
