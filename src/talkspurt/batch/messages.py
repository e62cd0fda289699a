"""What a task logs, carried from wherever it ran to the caller's own log."""

import logging
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

Message = tuple[int, str]  # a level and a text
_log = logging.getLogger("talkspurt")
_collected: ContextVar[list[Message] | None] = ContextVar("collected", default=None)


def _passes(record: logging.LogRecord) -> bool:
    if (messages := _collected.get()) is not None:
        messages.append((record.levelno, record.getMessage()))
    return messages is None


_log.addFilter(_passes)


def level() -> int:
    return _log.getEffectiveLevel()


@contextmanager
def collected(least: int) -> Iterator[list[Message]]:
    """Hold back what is logged inside the block, from the level `least` up."""
    if level() != least:  # only in a worker, which starts with no settings
        _log.setLevel(least)
    messages: list[Message] = []
    token = _collected.set(messages)
    try:
        yield messages
    finally:
        _collected.reset(token)


def repeat(name: str, messages: Iterable[Message]) -> None:
    """Log a task's messages under its name."""
    for own_level, text in messages:
        _log.log(own_level, f"{name}: {text}")
