"""A convolutional network's ONNX file in 8 bits, which runs two to three times as fast.

Activations are unsigned bytes with a fixed scale, so a frame's result does not depend on the window that it is scored
in. Weights have 7 bits, since an x86 processor without VNNI adds two products in 16 bits, and 8 would overflow.
"""

from collections.abc import Iterator, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import onnx
import onnxruntime
from numpy.lib.stride_tricks import sliding_window_view
from onnx import helper, numpy_helper
from onnx.helper import get_node_attr_value
from onnxruntime.quantization import CalibrationDataReader, QuantFormat, QuantType, quantize_static

Inputs = dict[str, np.ndarray]

_LARGEST_WEIGHT = 64  # steps, with ONNX Runtime's `reduce_range`
_DAMPING = 0.01  # of the inputs' mean power, so that what the examples leave open is not exploited
_SAMPLED = 5  # every so many places in an example tell how a layer's inputs go together
_PASSED_ON = ("Relu", "Add", "Resize")  # operators that stay in 8 bits between two convolutions


def quantise(model: onnx.ModelProto, examples: Sequence[Inputs]) -> onnx.ModelProto:
    """The `model` in 8 bits, but for the layers that give log-odds. The `examples` are inputs made from `train` data.

    The float model that is passed in is changed too.
    """
    _pool_by_convolution(model)
    weights = {each.name: each for each in model.graph.initializer}
    rectified = {node.input[0] for node in model.graph.node if node.op_type == "Relu"}
    convolutions = [node for node in model.graph.node if node.op_type == "Conv"]
    pools = [node for node in convolutions if get_node_attr_value(node, "group") > 1]
    layers = [node for node in convolutions if node.output[0] in rectified]
    for layer, products in zip(layers, _input_products(model, layers, examples), strict=True):
        own = weights[layer.input[1]]
        own.CopyFrom(numpy_helper.from_array(rounded(numpy_helper.to_array(own), products), own.name))

    with TemporaryDirectory() as folder:
        quantize_static(
            model,
            path := Path(folder, "quantised.onnx"),
            _Reader(examples),
            quant_format=QuantFormat.QOperator,
            nodes_to_quantize=_with_followers(model, layers + pools),
            per_channel=True,
            reduce_range=True,
            activation_type=QuantType.QUInt8,
            weight_type=QuantType.QInt8,
        )
        return onnx.load(path)


def rounded(weights: np.ndarray, products: np.ndarray) -> np.ndarray:
    """(filters, ...) weights in whole steps of each filter's own size, given the inputs' summed `products`.

    They are rounded in turn, and those that are left make up for each error as far as their inputs go together with
    its own (GPTQ; Frantar and others, 2023). That halves the error of plain rounding.
    """
    left = weights.reshape(len(weights), -1).astype(float)
    largest = np.abs(left).argmax(axis=1)  # these stay, as ONNX Runtime takes the step from them
    peaks = left[np.arange(len(left)), largest]
    step = np.maximum(np.abs(peaks), np.finfo(np.float32).tiny) / _LARGEST_WEIGHT
    damped = products + _DAMPING * (products.diagonal().mean() or 1) * np.eye(len(products))
    shares = np.linalg.cholesky(np.linalg.inv(damped)).T
    for index, share in enumerate(shares):
        nearest = np.rint(left[:, index] / step).clip(-_LARGEST_WEIGHT, _LARGEST_WEIGHT) * step
        error = left[:, index] - np.where(largest == index, peaks, nearest)
        left[:, index:] -= np.outer(error, share[index:] / share[index])
    return left.reshape(weights.shape).astype(np.float32)


def open_session(model: onnx.ModelProto) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    return onnxruntime.InferenceSession(model.SerializeToString(), options, providers=["CPUExecutionProvider"])


class _Reader(CalibrationDataReader):
    def __init__(self, examples: Sequence[Inputs]) -> None:
        self._examples = iter(examples)

    def get_next(self) -> Inputs | None:
        return next(self._examples, None)


def _pool_by_convolution(model: onnx.ModelProto) -> None:
    """In 8 bits, a convolution of each channel takes a mean ten times as fast as the operator that is made for it."""
    shapes = {
        each.name: each.type.tensor_type.shape for each in onnx.shape_inference.infer_shapes(model).graph.value_info
    }
    for node in model.graph.node:
        if node.op_type == "AveragePool":
            channels, size = shapes[node.input[0]].dim[1].dim_value, get_node_attr_value(node, "kernel_shape")
            mean = np.full((channels, 1, *size), 1 / np.prod(size), np.float32)
            model.graph.initializer.append(numpy_helper.from_array(mean, f"{node.name}_weight"))
            inputs, strides = [node.input[0], f"{node.name}_weight"], get_node_attr_value(node, "strides")
            node.CopyFrom(helper.make_node("Conv", inputs, node.output, node.name, group=channels, strides=strides))


def _with_followers(model: onnx.ModelProto, layers: list[onnx.NodeProto]) -> list[str]:
    """The names of the `layers`, and of the simple operators that take only what those give."""
    names = [layer.name for layer in layers]
    in_bytes = {layer.output[0] for layer in layers}
    for node in model.graph.node:
        values = node.input if node.op_type == "Add" else node.input[:1]
        if node.op_type in _PASSED_ON and in_bytes.issuperset(values):
            names.append(node.name)
            in_bytes.add(node.output[0])
    return names


def _input_products(
    model: onnx.ModelProto, layers: list[onnx.NodeProto], examples: Sequence[Inputs]
) -> list[np.ndarray]:
    """For each layer, the summed products of every two values that a filter sees at once."""
    sizes = {each.name: each.dims[2:] for each in model.graph.initializer}
    sums = [np.zeros(())] * len(layers)
    for inputs in _values(model, [layer.input[0] for layer in layers], examples):
        seen = (_patches(layer, sizes[layer.input[1]], values) for layer, values in zip(layers, inputs, strict=True))
        sums = [total + patches.T @ patches for total, patches in zip(sums, seen, strict=True)]
    return sums


def _values(model: onnx.ModelProto, names: list[str], examples: Sequence[Inputs]) -> Iterator[list[np.ndarray]]:
    """The inner values of these `names`, for each example."""
    opened = onnx.ModelProto.FromString(model.SerializeToString())
    opened.graph.output.extend(map(helper.make_empty_tensor_value_info, dict.fromkeys(names)))
    session = open_session(opened)
    return (session.run(names, example) for example in examples)


def _patches(layer: onnx.NodeProto, size: Sequence[int], values: np.ndarray) -> np.ndarray:
    """A row for some of the places in (batch, channels, height, width) `values`, in the order of a filter's weights."""
    pads, strides, gaps = (np.array(get_node_attr_value(layer, name)) for name in ("pads", "strides", "dilations"))
    padded = np.pad(values, [(0, 0), (0, 0), *pads.reshape(2, 2).T])
    windows = sliding_window_view(padded, (np.array(size) - 1) * gaps + 1, axis=(2, 3))
    patches = windows[:, :, :: strides[0], :: strides[1], :: gaps[0], :: gaps[1]]
    return np.moveaxis(patches, 1, 3).reshape(-1, values.shape[1] * np.prod(size))[::_SAMPLED]
