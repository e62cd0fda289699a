"""Progress of long work, passed to whoever listens without threading a callback through every layer."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

Listener = Callable[[str, float, float], None]

_listener: ContextVar[Listener | None] = ContextVar("progress", default=None)


@contextmanager
def listening(listener: Listener | None) -> Iterator[None]:
    """Call `listener(stage, done, total)` for all work done inside the block."""
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)


def report(stage: str, done: float, total: float) -> None:
    """Say how far a stage has come, in any unit. `total` is an estimate, and 0 where there is none."""
    if listener := _listener.get():
        listener(stage, done, total)
