"""Faults in the input. Callers see only TalkspurtError."""

from collections.abc import Iterator
from contextlib import contextmanager


class TalkspurtError(Exception):
    """A fault in the user's input. The message is one line that names the file and the cause."""


class RefusedError(TalkspurtError):
    """An output would replace a file that must stay. This stops a run on many recordings before it starts."""


class FormatError(ValueError):
    """A fault in a label file's content, on its way to the reader that adds the file's name."""


@contextmanager
def keeping_ctrl_c() -> Iterator[None]:
    """Raise a Ctrl-C as itself if it was wrapped in another error. A compiled module does that while it loads."""
    try:
        yield
    except Exception as error:
        cause = error.__cause__
        while cause is not None:
            if isinstance(cause, KeyboardInterrupt):
                raise cause from None
            cause = cause.__cause__
        raise
