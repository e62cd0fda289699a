"""The one way to spread a recording's work over cores: `using_cores` around the call, `mapped` and `ahead` inside.

NumPy, PyAV, soxr and ONNX Runtime all let go of the interpreter's lock, and none of them starts threads of its own.
A thread works only while it holds one of the call's cores, and gives it up to wait.
"""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar, copy_context
from functools import cache
from itertools import islice
from numbers import Integral
from threading import Lock, Semaphore
from typing import Any, NamedTuple, TypeVar

from threadpoolctl import ThreadpoolController

from talkspurt.support import progress
from talkspurt.support.errors import TalkspurtError

T = TypeVar("T")
U = TypeVar("U")
USUAL_THREADS = 4  # more gain nothing on one recording, so they are taken only if asked for
_SHORT = 60  # seconds of audio that are done before threads would pay


class _Cores(NamedTuple):
    total: int
    free: Semaphore


_cores: ContextVar[_Cores | None] = ContextVar("cores", default=None)


def check_count(wanted: int | None, option: str = "threads") -> None:
    if wanted is not None and (not isinstance(wanted, Integral) or wanted < 1):
        raise TalkspurtError(f"{option} must be a whole number of at least 1, not {wanted!r}")


def usable_cores(wanted: int | None) -> int:
    """How many of the `wanted` cores this process has, within a container's quota too. None stands for all."""
    if wanted == 1:
        return 1
    from loky import cpu_count

    available: int = cpu_count()
    return min(int(wanted or available), available)


@contextmanager
def using_cores(threads: int | None, seconds: float = 0) -> Iterator[None]:
    """Let `ahead` and `mapped` use so many cores inside the block, the caller's included.

    `seconds` is the length of the audio, or 0 if that is unknown.
    """
    check_count(threads)
    cores = 1 if 0 < seconds < _SHORT else usable_cores(threads or USUAL_THREADS)
    token = _cores.set(_Cores(cores, Semaphore(cores - 1)) if cores > 1 else None)
    try:
        with _ONE_BLAS_THREAD:
            yield
    finally:
        _cores.reset(token)


class _OneBlasThread:
    """Our matrix products are small, and BLAS's idle threads spin.

    The limit belongs to the whole process, so the first call to enter sets it and the last to leave lifts it.
    """

    def __init__(self) -> None:
        self._lock, self._inside, self._limit = Lock(), 0, ExitStack()
        self._libraries = cache(ThreadpoolController)

    def __enter__(self) -> None:
        with self._lock:
            if not self._inside:
                self._limit.enter_context(self._libraries().limit(limits=1, user_api="blas"))
            self._inside += 1

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._inside -= 1
            if not self._inside:
                self._limit.close()


_ONE_BLAS_THREAD = _OneBlasThread()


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
        self._free, self._pool, self._wanted = cores.free, ThreadPoolExecutor(threads), True

    def __enter__(self) -> "_Helpers":
        return self

    def __exit__(self, *_: object) -> None:
        self._wanted = False
        with self._idle():
            self._pool.shutdown(cancel_futures=True)

    def submit(self, function: Callable[[T], object], item: T) -> None:
        def work() -> object:
            with self._free, progress.listening(self._stop_if_unwanted):
                return function(item)

        self.pending.append(self._pool.submit(copy_context().run, work))

    def next_result(self) -> Any:
        future = self.pending.popleft()
        if future.done():
            return future.result()
        with self._idle():
            return future.result()

    def _stop_if_unwanted(self, *_: object) -> None:
        """Only the caller's thread reports progress. Where a helper would, it can stop, so Ctrl-C need not wait."""
        if not self._wanted:
            raise CancelledError

    @contextmanager
    def _idle(self) -> Iterator[None]:
        self._free.release()
        try:
            yield
        finally:
            self._free.acquire()
