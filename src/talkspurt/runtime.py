"""The shipped networks in ONNX Runtime, and the cap on the cores that a call uses."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from numbers import Integral
from pathlib import Path
from typing import Any

from threadpoolctl import ThreadpoolController

from talkspurt.arrays import Floats
from talkspurt.errors import TalkspurtError

MODELS = Path(__file__).parent / "models"

_USUAL_THREADS = 4
_threads: ContextVar[int] = ContextVar("threads", default=1)
_blas = cache(ThreadpoolController)


def usable_cores(wanted: int | None, option: str = "threads") -> int:
    """How many of the `wanted` cores this process has; None stands for all."""
    if wanted is not None and (not isinstance(wanted, Integral) or wanted < 1):
        raise TalkspurtError(f"{option} must be a whole number of at least 1, not {wanted!r}")
    available = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return min(int(wanted or available), available)


def usable_threads(threads: int | None) -> int:
    """The cores for one recording. More than a few gain nothing, so they are taken only if asked for."""
    return usable_cores(_USUAL_THREADS if threads is None else threads)


@contextmanager
def limit_threads(threads: int) -> Iterator[None]:
    """Give the networks at most `threads` cores inside the block.

    BLAS gets one: our matrix products are small, and its idle threads spin.
    """
    token = _threads.set(threads)
    try:
        with _blas().limit(limits=1, user_api="blas"):
            yield
    finally:
        _threads.reset(token)


def run_network(name: str, **inputs: Floats) -> list[Floats]:
    """The outputs of the shipped network `name`, which loads once per process."""
    outputs: list[Floats] = _session(MODELS / f"{name}.onnx", _threads.get()).run(None, inputs)
    return outputs


class BoundNetwork:
    """A shipped network that reads and writes the same arrays on every run, which saves a quarter of a small one."""

    def __init__(self, name: str, inputs: dict[str, Floats], outputs: list[Floats]) -> None:
        from onnxruntime import OrtValue

        self._session, self._arrays = _session(MODELS / f"{name}.onnx", 1), (inputs, outputs)
        self._binding = self._session.io_binding()
        for key, values in inputs.items():  # on the CPU, an OrtValue shares its array's memory
            self._binding.bind_ortvalue_input(key, OrtValue.ortvalue_from_numpy(values))
        for output, values in zip(self._session.get_outputs(), outputs, strict=True):
            self._binding.bind_ortvalue_output(output.name, OrtValue.ortvalue_from_numpy(values))

    def run(self) -> None:
        self._session.run_with_iobinding(self._binding)


@cache
def _session(path: Path, threads: int) -> Any:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.inter_op_num_threads = 1
    # An arena suits runs of one size. The other networks' sizes vary, and theirs would only grow.
    options.enable_cpu_mem_arena = path.stem in ("speech", "live")
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    return onnxruntime.InferenceSession(path.read_bytes(), options, providers=["CPUExecutionProvider"])
