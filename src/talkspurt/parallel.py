"""Spreading one recording's work over threads, within the cores that the call may use.

NumPy, PyAV, soxr and ONNX Runtime all let go of the interpreter's lock. A thread works only while it holds one of
the call's cores, and gives it up to wait.
"""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar, copy_context
from itertools import islice
from threading import Semaphore
from typing import Any, NamedTuple, TypeVar

T = TypeVar("T")
U = TypeVar("U")
_SHORT = 60  # seconds of audio that are done before threads would pay


class _Cores(NamedTuple):
    total: int
    free: Semaphore


_cores: ContextVar[_Cores | None] = ContextVar("cores", default=None)


@contextmanager
def sharing(cores: int, seconds: float) -> Iterator[None]:
    """Let `ahead` and `mapped` use so many cores inside the block, the caller's included, on so long a recording."""
    token = _cores.set(_Cores(cores, Semaphore(cores - 1)) if cores > 1 and not 0 < seconds < _SHORT else None)
    try:
        yield
    finally:
        _cores.reset(token)


def mapped(function: Callable[[T], U], items: Iterable[T]) -> Iterator[U]:
    """`map`, with the calls in other threads while this one fetches the items."""
    if (cores := _cores.get()) is None:
        yield from map(function, items)
        return
    threads = max(cores.total - 2, 2)  # decoding and the transform need cores too, and each call takes memory
    with _Helpers(cores, threads) as helpers:
        for item in items:
            helpers.submit(function, item)
            if len(helpers.pending) > threads:
                yield helpers.next_result()
        while helpers.pending:
            yield helpers.next_result()


def ahead(items: Iterable[T], batch: int) -> Iterator[T]:
    """The items, which another thread makes a `batch` or two before they are needed."""
    if (cores := _cores.get()) is None:
        yield from items
        return

    def take(source: Iterator[T]) -> list[T]:
        return list(islice(source, batch))

    with _Helpers(cores, 1) as helper:
        helper.submit(take, items := iter(items))
        while True:
            helper.submit(take, items)
            if not (made := helper.next_result()):
                return
            yield from made


class _Helpers:
    def __init__(self, cores: _Cores, threads: int) -> None:
        self.pending: deque[Future[Any]] = deque()
        self._free, self._pool = cores.free, ThreadPoolExecutor(threads)

    def __enter__(self) -> "_Helpers":
        return self

    def __exit__(self, *_: object) -> None:
        with self._idle():
            self._pool.shutdown(cancel_futures=True)

    def submit(self, function: Callable[[T], object], item: T) -> None:
        def work() -> object:
            with self._free:
                return function(item)

        self.pending.append(self._pool.submit(copy_context().run, work))

    def next_result(self) -> Any:
        future = self.pending.popleft()
        if future.done():
            return future.result()
        with self._idle():
            return future.result()

    @contextmanager
    def _idle(self) -> Iterator[None]:
        self._free.release()
        try:
            yield
        finally:
            self._free.acquire()
