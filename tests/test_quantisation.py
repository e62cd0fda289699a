import numpy as np
import pytest

from talkspurt.support.networks import MODELS

onnx = pytest.importorskip("onnx")

import onnxruntime  # noqa: E402

from training.quantisation import quantise, rounded  # noqa: E402
from training.shrink import pair_frames  # noqa: E402

PLAIN = "pads = [0, 0, 0, 0], dilations = [1, 1], group = 1"
# The talker network in small: a first layer on all planes but the last, a residual one, a slow branch and log-odds.
NETWORK = f"""
<ir_version: 10, opset_import: ["": 20]>
small (float[2, frames, 4, 8] evidence) => (float[2, 2, 4, steps] log_odds)
<int64[1] zero = {{0}}, int64[1] one = {{1}}, int64[1] three = {{3}}, float[4] scales = {{1, 1, 1, 4}}>
{{
    planes = Transpose<perm = [0, 2, 3, 1]>(evidence)
    own = Slice(planes, zero, three, one)
    first = Conv<strides = [2, 2], {PLAIN}>(own, first_weight)
    states = Relu(first)
    near = Conv<strides = [1, 1], pads = [0, 2, 0, 2], dilations = [1, 2], group = 1>(states, near_weight)
    news = Relu(near)
    both = Add(states, news)
    slow = AveragePool<kernel_shape = [1, 4], strides = [1, 4]>(both)
    far = Resize<mode = "nearest">(slow, , scales)
    all = Add(both, far)
    log_odds = Conv<strides = [1, 1], {PLAIN}>(all, last_weight)
}}
"""
SHAPES = {"first_weight": (16, 3, 2, 2), "near_weight": (16, 16, 1, 3), "last_weight": (2, 16, 1, 1)}


def small_network():
    model, rng = onnx.parser.parse_model(NETWORK), np.random.default_rng(0)
    for name, shape in SHAPES.items():
        model.graph.initializer.append(onnx.numpy_helper.from_array(rng.standard_normal(shape, np.float32) / 4, name))
    for node in model.graph.node:
        node.name = node.output[0]
    return model


def example(seed):
    return {"evidence": np.random.default_rng(seed).standard_normal((2, 256, 4, 8), np.float32)}


def run(model):
    return onnxruntime.InferenceSession(model.SerializeToString()).run(None, example(9))[0]


def byte_weights(model):
    stored = {each.name: each for each in model.graph.initializer}
    layers = [node for node in model.graph.node if node.op_type == "QLinearConv"]
    return [onnx.numpy_helper.to_array(stored[layer.input[3]]).astype(int) for layer in layers]


def test_pairing_frames_keeps_the_function():
    pair_frames((paired := small_network()).graph)
    np.testing.assert_allclose(run(paired), run(small_network()), atol=1e-5)


def test_a_network_in_8_bits_gives_nearly_the_same():
    pair_frames((model := small_network()).graph)
    model, exact = quantise(model, [example(seed) for seed in range(4)]), run(small_network())
    assert [np.abs(weights).max() for weights in byte_weights(model)] == [64] * 3
    assert [node.op_type for node in model.graph.node].count("QuantizeLinear") == 1
    assert (run(model) - exact).std() < 0.03 * exact.std()


def test_weights_make_up_for_each_others_rounding():
    rng = np.random.default_rng(0)
    inputs = rng.standard_normal((500, 6)) @ rng.standard_normal((6, 24)) + 0.1 * rng.standard_normal((500, 24))
    weights = rng.standard_normal((8, 24))
    step = np.abs(weights).max(axis=1, keepdims=True) / 64
    ours, plain = rounded(weights, inputs.T @ inputs), np.rint(weights / step) * step
    np.testing.assert_allclose(ours / step, np.rint(ours / step), atol=1e-4)
    np.testing.assert_allclose(np.abs(ours / step).max(axis=1), 64, atol=1e-4)
    assert ((ours - weights) @ inputs.T).std() < 0.5 * ((plain - weights) @ inputs.T).std()


def test_no_shipped_weight_overflows_without_vnni():
    """Such a processor adds two products of a byte and a weight in 16 bits."""
    weights = [each for path in MODELS.glob("*.onnx") for each in byte_weights(onnx.load(path))]
    assert 2 * 255 * max(np.abs(each).max() for each in weights) < 2**15
