"""Files for what is too large for memory and is needed again within one call."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from tempfile import SpooledTemporaryFile
from typing import IO

from talkspurt.support.files import writing

TEMPORARY = "the folder for temporary files"  # as messages call it


@contextmanager
def temporary_file(in_memory: int) -> Iterator[IO[bytes]]:
    """It moves to the disk once it holds more than `in_memory` bytes."""
    file = SpooledTemporaryFile(in_memory)  # noqa: SIM115
    try:
        yield file
    finally:
        with suppress(OSError):  # on a full disk, closing tries the failed write again, and would hide its error
            file.close()


def write_temporary(file: IO[bytes], content: bytes) -> None:
    with writing(TEMPORARY):
        file.write(content)
        file.flush()
