"""The last step of the export: the speech and talker networks in 8 bits."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
import onnx
from numpy.random import Generator

from training.corpus import Corpus, load_corpus
from training.layouts import fold_bands, pair_frames
from training.quantisation import Inputs, open_session, quantise
from training.talker.examples import STEPS

Examples = Callable[[Corpus, Generator], list[dict[str, np.ndarray]]]  # a recipe's, of one job
_SPEECH_JOBS, _TALKER_JOBS = 1, 16  # each gives a quarter of an hour of one channel or one talker


def shrink_speech(source: Path, target: Path, data: Path, examples: Examples) -> None:
    """Write the float network `source` to `target`, with ranges that suit `examples` from the `train` split."""
    made = [example for job in _jobs(data, examples, _SPEECH_JOBS) for example in job]
    _save(source, fold_bands, target, [{"features": example["features"][:1].astype(np.float32)} for example in made])


def shrink_talker(source: Path, target: Path, data: Path, examples: Examples) -> None:
    """The same for the talker network."""
    inputs = [
        {"evidence": job[0]["evidence"][None] / np.float32(STEPS), "others": job[0]["others"][None].astype(np.float32)}
        for job in _jobs(data, examples, _TALKER_JOBS)
        if job
    ]
    _save(source, pair_frames, target, inputs)


SHRINKERS = {"speech": shrink_speech, "talker": shrink_talker}


def _jobs(data: Path, examples: Examples, count: int) -> list[list[dict[str, np.ndarray]]]:
    return [examples(load_corpus(data, "train"), np.random.default_rng(seed)) for seed in range(count)]


def _save(source: Path, lay_out: Callable[[onnx.GraphProto], None], target: Path, inputs: list[Inputs]) -> None:
    """Change the layout, check that the outputs are the same, and round."""
    exact = open_session(model := onnx.load(source))
    lay_out(model.graph)
    np.testing.assert_allclose(open_session(model).run(None, inputs[0]), exact.run(None, inputs[0]), atol=1e-2)
    model = quantise(model, inputs)
    del model.graph.value_info[:]
    onnx.save(model, target)
