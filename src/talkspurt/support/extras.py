"""Packages that only some users need."""

from collections.abc import Iterator
from contextlib import contextmanager

from talkspurt.support.errors import TalkspurtError


@contextmanager
def needing(extra: str, purpose: str) -> Iterator[None]:
    """Turn a failed import inside the block into advice."""
    try:
        yield
    except (ImportError, OSError) as error:  # sounddevice raises the latter without the system's PortAudio
        raise TalkspurtError(f'{purpose} needs the extra "{extra}": pip install ".[{extra}]" ({error})') from error
