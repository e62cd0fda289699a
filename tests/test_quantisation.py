import numpy as np
import pytest

from talkspurt.support.networks import MODELS

onnx = pytest.importorskip("onnx")

from training.layouts import fold_bands, pair_frames  # noqa: E402
from training.quantisation import open_session, quantise, rounded  # noqa: E402

PLAIN = "pads = [0, 0, 0, 0], dilations = [1, 1], group = 1"
HEAD = '<ir_version: 10, opset_import: ["": 20]> small'
CONSTANTS = """<int64[1] zero = {0}, int64[1] one = {1}, int64[1] three = {3}, int64 first = {0},
    int64[2] flat = {0, -1}, float[4] scales = {1, 1, 1, 4}>"""
# What both networks do with their `states`, in small: a residual layer, a slow branch and two log-odds a step.
TAIL = f"""
    near = Conv<strides = [1, 1], pads = [0, 2, 0, 2], dilations = [1, 2], group = 1>(states, near_weight)
    news = Relu(near)
    both = Add(states, news)
    slow = AveragePool<kernel_shape = [1, 4], strides = [1, 4]>(both)
    far = Resize<mode = "nearest">(slow, , scales)
    all = Add(both, far)
    pairs = Conv<strides = [1, 1], {PLAIN}>(all, last_weight, last_bias)
    rows = Gather<axis = 2>(pairs, first)
    steps = Transpose<perm = [0, 2, 1]>(rows)
    log_odds = Reshape(steps, flat)
"""
TAIL_WEIGHTS = {"near_weight": (16, 16, 1, 3), "last_weight": (2, 16, 1, 1), "last_bias": (2,)}
TALKER = f"""{HEAD} (float[2, frames, 4, 8] input) => (float[2, frames] log_odds) {CONSTANTS} {{
    planes = Transpose<perm = [0, 2, 3, 1]>(input)
    own = Slice(planes, zero, three, one)
    banded = Conv<strides = [2, 2], {PLAIN}>(own, first_weight)
    low = Relu(banded)
    joined = Conv<strides = [1, 1], {PLAIN}>(low, second_weight)
    states = Relu(joined)
    {TAIL}
}}"""
SPEECH = f"""{HEAD} (float[1, 2, frames, 16] input) => (float[1, frames] log_odds) {CONSTANTS} {{
    views = Transpose<perm = [0, 1, 3, 2]>(input)
    banded = Conv<strides = [2, 2], pads = [2, 1, 2, 1], dilations = [1, 1], group = 1>(views, first_weight, first_bias)
    low = Relu(banded)
    grouped = Conv<strides = [4, 1], pads = [0, 1, 0, 1], dilations = [1, 1], group = 1>(low, second_weight)
    high = Relu(grouped)
    joined = Conv<strides = [1, 1], {PLAIN}>(high, third_weight)
    states = Relu(joined)
    {TAIL}
}}"""
TALKER_WEIGHTS = {"first_weight": (16, 3, 2, 2), "second_weight": (16, 16, 4, 1)}
SPEECH_WEIGHTS = {
    "first_weight": (16, 2, 6, 4),
    "first_bias": (16,),
    "second_weight": (16, 16, 4, 3),
    "third_weight": (16, 16, 2, 1),
}


def small_network(text, shapes):
    model, rng = onnx.parser.parse_model(text), np.random.default_rng(0)
    for name, shape in (shapes | TAIL_WEIGHTS).items():
        model.graph.initializer.append(onnx.numpy_helper.from_array(rng.standard_normal(shape, np.float32) / 4, name))
    for node in model.graph.node:
        node.name = node.output[0]
    return model


def byte_weights(model):
    stored = {each.name: each for each in model.graph.initializer}
    layers = [node for node in model.graph.node if node.op_type == "QLinearConv"]
    return [onnx.numpy_helper.to_array(stored[layer.input[3]]).astype(int) for layer in layers]


@pytest.mark.parametrize(
    ("text", "shapes", "lay_out", "size"),
    [(TALKER, TALKER_WEIGHTS, pair_frames, (2, 256, 4, 8)), (SPEECH, SPEECH_WEIGHTS, fold_bands, (1, 2, 512, 16))],
    ids=["talker", "speech"],
)
def test_a_new_layout_gives_the_same_and_8_bits_nearly(text, shapes, lay_out, size):
    *examples, unseen = ({"input": np.random.default_rng(seed).standard_normal(size, np.float32)} for seed in range(5))
    (exact,) = open_session(model := small_network(text, shapes)).run(None, unseen)
    lay_out(model.graph)
    np.testing.assert_allclose(open_session(model).run(None, unseen)[0], exact, atol=1e-4)

    model = quantise(model, examples)
    kinds = [node.op_type for node in model.graph.node]
    assert (kinds.count("QuantizeLinear"), kinds.count("DequantizeLinear")) == (1, 1)
    assert {np.abs(weights).max() for weights in byte_weights(model)} == {64}
    assert (open_session(model).run(None, unseen)[0] - exact).std() < 0.04 * exact.std()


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
