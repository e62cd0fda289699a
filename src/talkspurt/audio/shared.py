"""One open file with several readers."""

import os
import threading
from typing import IO


class Cursor:
    """One reader's view of a shared file. It has no name, so content alone decides the format."""

    def __init__(self, file: IO[bytes], turn: threading.Lock) -> None:
        self._file, self._turn = file, turn
        self._position = 0

    def read(self, size: int) -> bytes:
        with self._turn:
            self._file.seek(self._position)
            data = self._file.read(size)
        self._position += len(data)
        return data

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        if whence == os.SEEK_END:
            with self._turn:
                offset += self._file.seek(0, os.SEEK_END)
        elif whence == os.SEEK_CUR:
            offset += self._position
        if offset < 0:
            return -1
        self._position = offset
        return offset

    def tell(self) -> int:
        return self._position
