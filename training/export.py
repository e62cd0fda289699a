"""A trained network as an ONNX file."""

from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import torch
from torch import nn

Shape = tuple[int | str, ...]  # an axis with a name may have any length


def export_all(network: nn.Module, inputs: dict[str, dict[str, Shape]], folder: Path) -> None:
    """Write a network, or each part of a ModuleDict, to `folder`."""
    for name, shapes in inputs.items():
        export(network[name] if isinstance(network, nn.ModuleDict) else network, shapes, folder / f"{name}.onnx")


def export(network: nn.Module, shapes: dict[str, Shape], path: Path) -> None:
    """Write `network` to `path`, once the export has given the same outputs on random inputs of these `shapes`."""
    network = network.to("cpu", memory_format=torch.contiguous_format).eval()
    named = sorted({axis for shape in shapes.values() for axis in shape if isinstance(axis, str)})
    lengths = {axis: 40 + 16 * index for index, axis in enumerate(named)}
    inputs = {name: torch.rand([lengths.get(axis, axis) for axis in shape]) for name, shape in shapes.items()}
    free = {
        name: {index: torch.export.Dim.DYNAMIC for index, axis in enumerate(shape) if axis in lengths}
        for name, shape in shapes.items()
    }
    model = torch.onnx.export(network, kwargs=inputs, dynamic_shapes=free, verbose=False).model_proto
    graph = model.graph
    _drop_idle_moves(graph)
    del graph.value_info[:]
    for part in (model, graph, *graph.node, *graph.input, *graph.output, *graph.initializer):
        del part.metadata_props[:]  # stack traces, with the paths of the machine that trained
    onnx.checker.check_model(model)

    session = onnxruntime.InferenceSession(model.SerializeToString(), providers=["CPUExecutionProvider"])
    exported = session.run(None, {name: value.numpy() for name, value in inputs.items()})
    with torch.no_grad():
        expected = network(**inputs)
    for ours, theirs in zip(exported, expected if isinstance(expected, tuple) else [expected], strict=True):
        np.testing.assert_allclose(ours, theirs.numpy(), rtol=1e-2, atol=1e-2)
    path.parent.mkdir(parents=True, exist_ok=True)
    onnx.save(model, path)
    if not named and any(node.op_type == "LSTM" for node in graph.node):
        _shrink_lstm(path)


def _shrink_lstm(path: Path) -> None:
    """Every step reads all of an LSTM's weights, so 7-bit ones are quicker. Probabilities move by about 0.001.

    Its scale follows the values, so it is no good for a batch of streams, each of which would depend on the others.
    """
    from onnxruntime.quantization import quantize_dynamic

    options = onnxruntime.SessionOptions()  # folds the weights' rearrangement, using only standard operators
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_BASIC
    options.optimized_model_filepath = str(path)
    onnxruntime.InferenceSession(path.read_bytes(), options, providers=["CPUExecutionProvider"])
    quantize_dynamic(onnx.load(path), path, op_types_to_quantize=["LSTM"], per_channel=True, reduce_range=True)
    model = onnx.load(path)
    used = {node.domain for node in model.graph.node}
    for unused in [each for each in model.opset_import if each.domain not in used]:  # older runtimes may lack them
        model.opset_import.remove(unused)
    onnx.save(model, path)


def _drop_idle_moves(graph: onnx.GraphProto) -> None:
    """In a network that runs on one step, most slices and transposes move nothing, yet cost a tenth of its time."""
    shapes = {
        value.name: [axis.dim_param or axis.dim_value for axis in value.type.tensor_type.shape.dim]
        for value in (*graph.input, *graph.value_info, *graph.output)
    }
    for node in graph.node:
        before, after = shapes.get(node.input[0]), shapes.get(node.output[0])
        if node.op_type == "Slice" and before == after is not None:
            node.CopyFrom(onnx.helper.make_node("Identity", node.input[:1], node.output))
        elif node.op_type == "Transpose" and before and all(isinstance(size, int) for size in before):
            moved = [axis for axis in node.attribute[0].ints if before[axis] > 1]
            if moved == sorted(moved):
                graph.initializer.append(onnx.numpy_helper.from_array(np.array(after), f"{node.output[0]}_shape"))
                node.CopyFrom(
                    onnx.helper.make_node("Reshape", [node.input[0], graph.initializer[-1].name], node.output)
                )
    used = {name for node in graph.node for name in node.input}
    for unused in [weights for weights in graph.initializer if weights.name not in used]:
        graph.initializer.remove(unused)
