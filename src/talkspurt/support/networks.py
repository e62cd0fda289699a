"""The shipped networks in ONNX Runtime. Each run takes one core; `support.cores` runs several side by side."""

from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import Any

from talkspurt.support.arrays import Floats

MODELS = Path(__file__).parent.parent / "models"


def run_network(name: str, **inputs: Floats) -> list[Floats]:
    """The outputs of the shipped network `name`, which loads once per process."""
    outputs: list[Floats] = _session(MODELS / f"{name}.onnx").run(None, inputs)
    return outputs


class BoundNetwork:
    """A shipped network that reads and writes the same arrays on every run, which saves a quarter of a small one."""

    def __init__(self, name: str, inputs: dict[str, Floats], outputs: list[Floats]) -> None:
        from onnxruntime import OrtValue

        self._session, self._arrays = _session(MODELS / f"{name}.onnx"), (inputs, outputs)
        self._binding = self._session.io_binding()
        for key, values in inputs.items():  # on the CPU, an OrtValue shares its array's memory
            self._binding.bind_ortvalue_input(key, OrtValue.ortvalue_from_numpy(values))
        for output, values in zip(self._session.get_outputs(), outputs, strict=True):
            self._binding.bind_ortvalue_output(output.name, OrtValue.ortvalue_from_numpy(values))
        self.run: Callable[[], None] = partial(self._session.run_with_iobinding, self._binding)


@cache
def _session(path: Path) -> Any:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    # An arena suits runs of one size. The other networks' sizes vary, and theirs would only grow.
    options.enable_cpu_mem_arena = path.stem in ("speech", "live")
    options.enable_mem_pattern = path.stem == "live"  # for a long input, a plan takes a second, larger block
    return onnxruntime.InferenceSession(path.read_bytes(), options, providers=["CPUExecutionProvider"])
