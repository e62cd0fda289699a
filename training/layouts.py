"""Changes to an exported graph that keep its function, and give it the shapes that 8-bit kernels are quick with.

Those kernels keep channels on the last axis in memory, and want at least four inputs and many outputs.
"""

import numpy as np
import onnx
from onnx import helper, numpy_helper

_GROUP = 4  # bands that become channels


def fold_bands(graph: onnx.GraphProto) -> None:
    """Let the speech network run on the features as they lie in memory, with neighbouring bands as channels.

    Its first layer takes two views to 16 channels at every second band. Now it takes groups of bands to those channels
    at four places at once, which are just the places that its second layer joins.
    """
    turn, first, _, second = graph.node[:4]
    _, views, _, bands = _input_shape(graph)
    weights, joining = _weights(graph, first), _weights(graph, second)
    filters, _, height, frames = weights.shape
    (stride, step), (margin, wait, *_) = (helper.get_node_attr_value(first, name) for name in ("strides", "pads"))
    places = joining.shape[2]
    assert turn.op_type == "Transpose" and helper.get_node_attr_value(second, "strides")[0] == places

    reach = stride * (places - 1) + height  # bands under all the places
    spread = np.zeros((places, filters, views, reach, frames), np.float32)
    for place in range(places):
        spread[place, :, :, stride * place :][:, :, :height] = weights
    grouped = spread.reshape(places * filters, views, reach // _GROUP, _GROUP, frames).swapaxes(2, 3)
    _store(graph, first.input[1], grouped.reshape(places * filters, views * _GROUP, -1, frames))
    _store(graph, first.input[2], np.tile(_stored(graph, first.input[2]), places))
    _set(first, strides=[stride * places // _GROUP, step], pads=[0, wait, 0, wait])
    _store(graph, second.input[1], joining.swapaxes(1, 2).reshape(len(joining), places * filters, 1, -1))
    _set(second, strides=[1, 1])
    _swap_bands_and_steps(graph)

    groups = (bands + 2 * margin) // _GROUP
    moves = [
        ("Pad", [0, 0, 0, margin] * 2),
        ("Reshape", [views, -1, _GROUP]),
        ("Transpose", [1, 0, 2]),
        ("Reshape", [1, -1, groups, views * _GROUP]),
        ("Transpose", [0, 3, 1, 2]),
    ]
    _replace(graph, [turn], moves)


def pair_frames(graph: onnx.GraphProto) -> None:
    """Let the talker network's first layer take all planes of a step's two frames as its channels.

    Its own 13 planes suit no fast kernel, and cutting them out copies the evidence. The other gets weights of zero.
    """
    layer = next(node for node in graph.node if node.op_type == "Conv")
    cut = _maker(graph, layer.input[0])
    *_, planes, bands = _input_shape(graph)
    weights = _weights(graph, layer)
    filters, own_planes, height, frames = weights.shape
    assert cut.op_type == "Slice" and helper.get_node_attr_value(layer, "strides") == [height, frames]

    weights = np.pad(weights, ((0, 0), (0, planes - own_planes), (0, 0), (0, 0)))
    _store(graph, layer.input[1], np.moveaxis(weights, 3, 1).reshape(filters, frames * planes, height, 1))
    _set(layer, strides=[height, 1])
    cut.input[0] = _maker(graph, cut.input[0]).input[0]  # (talkers, frames, planes, bands), before it is transposed
    _replace(graph, [cut], [("Reshape", [0, -1, frames * planes, bands]), ("Transpose", [0, 2, 3, 1])])


def _swap_bands_and_steps(graph: onnx.GraphProto) -> None:
    """Make all tensors (batch, channels, steps, bands). The log-odds then come of a plain product of matrices."""
    for node in graph.node:
        for attribute in node.attribute:
            if attribute.name in ("kernel_shape", "strides", "dilations", "pads"):
                attribute.ints[:] = np.reshape(attribute.ints, (-1, 2))[:, ::-1].ravel().tolist()
        if node.op_type == "Conv":
            _store(graph, node.input[1], _weights(graph, node).swapaxes(2, 3))
    for scales in {node.input[2] for node in graph.node if node.op_type == "Resize"}:
        _store(graph, scales, _stored(graph, scales)[[0, 1, 3, 2]])
    for output in graph.output:
        head = [_maker(graph, output.name)]
        while head[0].op_type != "Conv":
            head.insert(0, _maker(graph, head[0].input[0]))
        weights, bias = _weights(graph, head[0])[:, :, 0, 0].T, _stored(graph, head[0].input[2])
        _replace(graph, head, [("Transpose", [0, 2, 3, 1]), ("MatMul", weights), ("Add", bias), ("Reshape", [0, -1])])


def _replace(graph: onnx.GraphProto, old: list[onnx.NodeProto], steps: list[tuple[str, object]]) -> None:
    """Put a chain of operators, each with its one argument, in place of the `old` chain."""
    first, last, place = old[0].input[0], old[-1].output[0], list(graph.node).index(old[0])
    names = [first, *(f"{last}_step{number}" for number in range(1, len(steps))), last]
    for node in old:
        graph.node.remove(node)
    for number, (kind, argument) in enumerate(steps):
        node = helper.make_node(kind, [names[number]], [name := names[number + 1]], f"make_{name}")
        if kind == "Transpose":
            _set(node, perm=argument)
        else:
            graph.initializer.append(numpy_helper.from_array(np.array(argument), f"{name}_argument"))
            node.input.append(f"{name}_argument")
        graph.node.insert(place + number, node)
    used = {name for node in graph.node for name in node.input}
    for unused in [each for each in graph.initializer if each.name not in used]:
        graph.initializer.remove(unused)


def _input_shape(graph: onnx.GraphProto) -> list[int]:
    return [axis.dim_value for axis in graph.input[0].type.tensor_type.shape.dim]


def _maker(graph: onnx.GraphProto, name: str) -> onnx.NodeProto:
    return next(node for node in graph.node if name in node.output)


def _weights(graph: onnx.GraphProto, layer: onnx.NodeProto) -> np.ndarray:
    return _stored(graph, layer.input[1])


def _stored(graph: onnx.GraphProto, name: str) -> np.ndarray:
    return numpy_helper.to_array(next(each for each in graph.initializer if each.name == name))


def _store(graph: onnx.GraphProto, name: str, values: np.ndarray) -> None:
    next(each for each in graph.initializer if each.name == name).CopyFrom(numpy_helper.from_array(values, name))


def _set(node: onnx.NodeProto, **attributes: object) -> None:
    """A kernel's shape is then left to its weights."""
    for outdated in [each for each in node.attribute if each.name in (*attributes, "kernel_shape")]:
        node.attribute.remove(outdated)
    node.attribute.extend(helper.make_attribute(name, value) for name, value in attributes.items())
