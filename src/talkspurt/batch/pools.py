"""Running batches in other processes, so that a crash in one costs only its own file."""

import multiprocessing
import os
import signal
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Executor, Future, wait
from contextlib import AbstractContextManager, contextmanager, suppress
from multiprocessing.connection import Connection
from typing import Any, NamedTuple, TypeVar

from talkspurt import __version__
from talkspurt.support.errors import TalkspurtError
from talkspurt.support.extras import needing

T = TypeVar("T")
U = TypeVar("U")
_PATIENCE = 20  # seconds to reach a scheduler, and for it to have a worker
_THREADS = "/proc/self/task"  # where Linux lists them, also those that Python did not start
_AHEAD = 256  # batches that wait on a cluster


class Pool(NamedTuple):
    executor: Executor
    batches: int  # to submit at a time
    crash: type[Exception]  # what a batch raises whose process died


@contextmanager
def local_pool(jobs: int) -> Iterator[Pool]:
    """Processes that, unlike the standard library's, do not run the caller's script again.

    A copy of this one starts at once, where a fresh one takes as long as a hundred short files. But it is safe to
    make only while there is no other thread, as in a command.
    """
    from loky import ProcessPoolExecutor

    theirs, ours = multiprocessing.Pipe(duplex=False)
    start: dict[str, Any] = {"initargs": (theirs, None), "env": {"OPENBLAS_NUM_THREADS": "1"}}
    if os.path.isdir(_THREADS) and len(os.listdir(_THREADS)) == 1:
        start = {"initargs": (theirs, ours), "context": multiprocessing.get_context("fork")}
    with theirs, ours:
        executor = ProcessPoolExecutor(jobs, initializer=_serve, **start)
        try:
            yield Pool(executor, 2 * jobs, BrokenExecutor)
        finally:
            executor.shutdown(kill_workers=True)


def _serve(lifeline: Connection, inherited: Connection | None) -> None:
    """Leave Ctrl-C to the parent, and do not outlive it: its end of the pipe closes however it ends, on any system."""

    def watch() -> None:
        with suppress(EOFError, OSError):
            lifeline.recv_bytes()
        os._exit(1)

    if inherited:
        inherited.close()
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()


@contextmanager
def cluster_pool(address: str) -> Iterator[Pool]:
    """A Dask cluster. Its scheduler gives a dead worker's batches to another."""
    with needing("cluster", "a scheduler"):
        from distributed import Client, KilledWorker

    try:
        client = Client(address, timeout=_PATIENCE, set_as_default=False)
    except (OSError, ValueError) as error:
        raise TalkspurtError(f"{address}: no Dask scheduler can be reached there") from error
    with client:
        try:
            client.wait_for_workers(1, timeout=3 * _PATIENCE)
        except TimeoutError as error:
            raise TalkspurtError(f"{address}: the scheduler has no workers") from error
        _check_installed(client, address)
        yield Pool(client.get_executor(pure=False), _AHEAD, KilledWorker)


def _check_installed(client: Any, address: str) -> None:
    """The scheduler unpacks each batch too, so it needs talkspurt as the workers do."""

    def version() -> str:  # a local function travels as code, and so needs nothing installed
        from importlib import import_module

        return str(import_module("talkspurt").__version__)

    try:
        versions = {client.run_on_scheduler(version), *client.run(version).values()}
    except ImportError as error:
        raise TalkspurtError(f"{address}: the scheduler and every worker need talkspurt installed ({error})") from error
    if versions != {__version__}:
        raise TalkspurtError(f"{address}: the scheduler and every worker need talkspurt {__version__}")


def run_batches(
    open_pool: Callable[[], AbstractContextManager[Pool]], work: Callable[[list[T]], U], batches: Sequence[list[T]]
) -> Iterator[tuple[list[T], U | None]]:
    """Each batch with what `work` returned, or a batch of one with None if its process dies on it."""
    waiting, suspects = deque(batches), deque[list[T]]()
    while waiting or suspects:
        with open_pool() as pool:
            # After a crash, what was under way is tried one at a time, until the culprit shows.
            queue, limit = (suspects, 1) if suspects else (waiting, pool.batches)
            running: dict[Future[U], list[T]] = {}
            try:
                while queue or running:
                    while queue and len(running) < limit:
                        running[pool.executor.submit(work, queue[0])] = queue[0]
                        queue.popleft()
                    for future in wait(running, return_when=FIRST_COMPLETED).done:
                        result = future.result()
                        yield running.pop(future), result
            except pool.crash:
                if queue is suspects:
                    yield from ((batch, None) for batch in running.values())
                else:
                    suspects.extend([item] for batch in running.values() for item in batch)
