"""The bytes of one open file, for several readers at once, with any repairs laid over them."""

import atexit
import os
import shutil
import sys
import threading
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from functools import lru_cache
from tempfile import TemporaryFile
from typing import IO

_SEARCH = 1 << 14  # bytes that are searched at a time


@dataclass(frozen=True)
class Content:
    """`size` bytes of a seekable file, from `offset` on. The file itself is never changed."""

    file: IO[bytes]
    size: int
    offset: int = 0
    patches: tuple[tuple[int, bytes], ...] = ()  # each with its place in the file
    turn: threading.Lock = field(default_factory=threading.Lock)

    def read(self, start: int, size: int) -> bytes:
        """So many bytes, or as many as there are."""
        if not 0 <= start < self.size or size <= 0:  # a header may point further than the system can seek
            return b""
        with self.turn:
            self.file.seek(self.offset + start)
            data = self.file.read(min(size, self.size - start))
        for place, patch in self.patches:
            if -len(patch) < (at := place - self.offset - start) < len(data):
                patch = patch[max(-at, 0) : len(data) - at]
                data = data[: max(at, 0)] + patch + data[max(at, 0) + len(patch) :]
        return data

    def find(self, mark: bytes, start: int) -> int | None:
        for at in range(start, self.size, _SEARCH):
            if (found := self.read(at, _SEARCH + len(mark) - 1).find(mark)) >= 0:
                return at + found
        return None

    def part(self, start: int, end: int) -> "Content":
        return replace(self, offset=self.offset + start, size=max(min(end, self.size) - start, 0))

    def patched(self, start: int, patch: bytes) -> "Content":
        return replace(self, patches=(*self.patches, (self.offset + start, patch)))


def content_of(file: IO[bytes], cleanup: ExitStack) -> Content:
    """A pipe is first copied to a temporary file."""
    if hasattr(file, "seekable") and file.seekable():
        return Content(file, file.seek(0, os.SEEK_END))
    return _copied(file, cleanup.enter_context(TemporaryFile()))


def standard_input() -> Content:
    """It can be read only once, so its copy lasts as long as the process, for jobs that open it again."""
    if sys.stdin is None or sys.stdin.isatty():
        raise OSError("nothing is piped into it")
    return _kept(sys.stdin.buffer)


@lru_cache(1)
def _kept(pipe: IO[bytes]) -> Content:
    atexit.register((copy := TemporaryFile()).close)  # noqa: SIM115
    return _copied(pipe, copy)


def _copied(pipe: IO[bytes], copy: IO[bytes]) -> Content:
    shutil.copyfileobj(pipe, copy)
    return Content(copy, copy.tell())


class Cursor:
    """One reader's file of some content. It has no name, so content alone decides the format."""

    def __init__(self, content: Content) -> None:
        self._content, self._position = content, 0

    def read(self, size: int) -> bytes:
        data = self._content.read(self._position, size)
        self._position += len(data)
        return data

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        offset += {os.SEEK_SET: 0, os.SEEK_CUR: self._position, os.SEEK_END: self._content.size}[whence]
        if not 0 <= offset < 1 << 63:
            return -1
        self._position = offset
        return offset

    def tell(self) -> int:
        return self._position
