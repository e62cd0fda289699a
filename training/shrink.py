"""The last step of the export: the speech and talker networks in 8 bits."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
import onnx
from numpy.random import Generator
from onnx import helper, numpy_helper

from training.corpus import Corpus, load_corpus
from training.quantisation import Inputs, quantise
from training.talker.examples import STEPS

Examples = Callable[[Corpus, Generator], list[dict[str, np.ndarray]]]  # a recipe's, of one job
_SPEECH_JOBS, _TALKER_JOBS = 1, 16  # about 15 minutes of one channel, and as much of one talker


def shrink_speech(source: Path, target: Path, data: Path, examples: Examples) -> None:
    """Write the float network `source` to `target`, with ranges that suit `examples` from the `train` split."""
    made = [example for job in _jobs(data, examples, _SPEECH_JOBS) for example in job]
    _save(onnx.load(source), target, [{"features": example["features"][:1].astype(np.float32)} for example in made])


def shrink_talker(source: Path, target: Path, data: Path, examples: Examples) -> None:
    """The same for the talker network."""
    inputs = [
        {"evidence": job[0]["evidence"][None] / np.float32(STEPS), "others": job[0]["others"][None].astype(np.float32)}
        for job in _jobs(data, examples, _TALKER_JOBS)
        if job
    ]
    model = onnx.load(source)
    pair_frames(model.graph)
    _save(model, target, inputs)


def pair_frames(graph: onnx.GraphProto) -> None:
    """Let the talker network's first layer take all planes of a step's two frames as its channels.

    Its own 13 planes suit no fast kernel, and cutting them out copies the evidence. The other gets weights of zero.
    """
    makers = {name: node for node in graph.node for name in node.output}
    layer = next(node for node in graph.node if node.op_type == "Conv")
    cut = makers[layer.input[0]]
    evidence = makers[cut.input[0]].input[0]  # (talkers, frames, planes, bands), before it is transposed
    *_, planes, bands = (axis.dim_value for axis in graph.input[0].type.tensor_type.shape.dim)

    stored = next(each for each in graph.initializer if each.name == layer.input[1])
    filters, own_planes, height, frames = stored.dims
    assert cut.op_type == "Slice" and helper.get_node_attr_value(layer, "strides") == [height, frames]
    weights = np.pad(numpy_helper.to_array(stored), ((0, 0), (0, planes - own_planes), (0, 0), (0, 0)))
    weights = np.moveaxis(weights, 3, 1).reshape(filters, frames * planes, height, 1)
    stored.CopyFrom(numpy_helper.from_array(weights, stored.name))
    layout = {"strides": [height, 1], "pads": [0] * 4, "dilations": [1, 1], "group": 1}
    layer.CopyFrom(helper.make_node("Conv", layer.input, layer.output, layer.name, **layout))

    graph.initializer.append(numpy_helper.from_array(np.array([0, -1, frames * planes, bands]), "paired_shape"))
    cut.CopyFrom(helper.make_node("Transpose", ["paired"], cut.output, cut.name, perm=[0, 2, 3, 1]))
    graph.node.insert(list(graph.node).index(cut), helper.make_node("Reshape", [evidence, "paired_shape"], ["paired"]))
    used = {name for node in graph.node for name in node.input}
    for unused in [each for each in graph.initializer if each.name not in used]:
        graph.initializer.remove(unused)


def _jobs(data: Path, examples: Examples, count: int) -> list[list[dict[str, np.ndarray]]]:
    return [examples(load_corpus(data, "train"), np.random.default_rng(seed)) for seed in range(count)]


def _save(model: onnx.ModelProto, target: Path, inputs: list[Inputs]) -> None:
    model = quantise(model, inputs)
    del model.graph.value_info[:]
    onnx.save(model, target)
