"""One open file with several readers."""

import os
import threading
from typing import IO


class Cursor:
    """One reader's view of a shared file. It has no name, so content alone decides the format."""

    def __init__(self, file: IO[bytes], turn: threading.Lock) -> None:
        self._file, self._turn = file, turn
        self._position = 0
        with turn:
            self._size = file.seek(0, os.SEEK_END)

    def read(self, size: int) -> bytes:
        with self._turn:
            self._file.seek(min(self._position, self._size))  # a header may point further than the system can seek
            data = self._file.read(size)
        self._position += len(data)
        return data

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        offset += {os.SEEK_SET: 0, os.SEEK_CUR: self._position, os.SEEK_END: self._size}[whence]
        if offset < 0:
            return -1
        self._position = offset
        return offset

    def tell(self) -> int:
        return self._position
