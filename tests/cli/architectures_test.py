"""Small models with the structure of real ones, against ONNX's reference evaluator."""

import numpy as np
import pytest
from models import run, write_model
from onnx.reference import ReferenceEvaluator

WIDTH = 16


class Network:
    """Writes nodes in ONNX's text syntax. Each method returns the name of its result."""

    def __init__(self):
        self.random = np.random.default_rng(0)
        self.nodes, self.weights, self.inputs, self.feeds = [], {}, [], {}

    def op(self, op, *inputs):
        name = f"v{len(self.nodes)}"
        self.nodes.append(f"{name} = {op}({', '.join(inputs)})")
        return name

    def constant(self, value, dtype=np.int64):
        name = f"w{len(self.weights)}"
        self.weights[name] = np.asarray(value, dtype)
        return name

    def number(self, value):
        return self.constant(value, np.float32)

    def weight(self, *shape):
        return self.number(self.random.standard_normal(shape) / np.prod(shape) ** 0.25)

    def input(self, value):
        name = f"x{len(self.feeds)}"
        sizes = ", ".join(f"{name}_{axis}" for axis in range(value.ndim))
        self.inputs.append(f"{'float' if value.dtype == np.float32 else 'int64'}[{sizes}] {name}")
        self.feeds[name] = value
        return name

    def floats(self, *shape):
        return self.input(self.random.standard_normal(shape, np.float32))

    def size(self, x, axis):
        return self.op("Gather", self.op("Shape", x), self.constant(axis))

    def count_to(self, limit, start=None):
        return self.op("Range", start or self.constant(0), limit, self.constant(1))

    def unsqueeze(self, x, *axes):
        return self.op("Unsqueeze", x, self.constant(axes))

    def conv(self, x, *shape, attributes=""):
        return self.op(f"Conv{attributes}", x, self.weight(*shape), self.weight(shape[0]))

    def dense(self, x, inputs=WIDTH, outputs=WIDTH):
        return self.op(
            "Add", self.op("MatMul", x, self.weight(inputs, outputs)), self.weight(outputs)
        )

    def gelu(self, x):
        gate = self.op(
            "Add", self.op("Erf", self.op("Div", x, self.number(2**0.5))), self.number(1)
        )
        return self.op("Mul", self.op("Mul", x, gate), self.number(0.5))

    def norm(self, x):
        return self.op("LayerNormalization", x, self.weight(WIDTH), self.weight(WIDTH))

    def heads(self, x):
        batch = self.unsqueeze(self.size(x, 0), 0)
        shape = self.op("Concat<axis = 0>", batch, self.constant([-1, 2, WIDTH // 2]))
        return self.op("Transpose<perm = [0, 2, 1, 3]>", self.op("Reshape", self.dense(x), shape))

    def attend(self, x, keys, values, mask=None):
        keys = self.op("Transpose<perm = [0, 1, 3, 2]>", keys)
        scores = self.op("Div", self.op("MatMul", self.heads(x), keys), self.number(8**0.5))
        if mask:
            scores = self.op("Where", mask, scores, self.number(-np.inf))
        mixed = self.op("MatMul", self.op("Softmax", scores), values)
        merged = self.op("Transpose<perm = [0, 2, 1, 3]>", mixed)
        x = self.norm(
            self.op("Add", self.dense(self.op("Reshape", merged, self.op("Shape", x))), x)
        )
        hidden = self.gelu(self.dense(x, outputs=40))
        return self.norm(self.op("Add", self.dense(hidden, inputs=40), x))

    def encode(self, x, mask=None):
        return self.attend(x, self.heads(x), self.heads(x), mask)

    def tokens(self, image):
        flat = self.op("Reshape", image, self.constant([0, WIDTH, -1]))
        return self.op("Transpose<perm = [0, 2, 1]>", flat)

    def embed(self, *shape):
        return self.op(
            "Gather", self.weight(50, WIDTH), self.input(self.random.integers(0, 50, shape))
        )


def mobilenet(n):
    def relu6(x):
        return n.op("Clip", x, n.number(0), n.number(6))

    x = relu6(n.conv(n.floats(2, 3, 9, 9), 8, 3, 3, 3, attributes="<strides = [2, 2]>"))
    wide = relu6(n.conv(x, 24, 8, 1, 1))
    wide = relu6(n.conv(wide, 24, 1, 3, 3, attributes="<group = 24, pads = [1, 1, 1, 1]>"))
    pooled = n.op("GlobalAveragePool", n.op("Add", n.conv(wide, 8, 24, 1, 1), x))
    return n.dense(n.op("Flatten", pooled), inputs=8)


def resnet(n):
    """Large enough that `auto` has a real choice among kernels and layouts."""

    def conv(x, outputs, inputs, side, stride=1):
        window = f"<pads = {[side // 2] * 4}, strides = {[stride] * 2}>"
        weights = n.random.standard_normal((outputs, inputs, side, side)) / (inputs**0.5 * side)
        return n.op(f"Conv{window}", x, n.number(weights), n.weight(outputs))

    x = n.op("Relu", conv(n.floats(1, 3, 56, 56), 64, 3, 3, stride=2))
    x = n.op("Relu", n.op("Add", conv(n.op("Relu", conv(x, 64, 64, 3)), 64, 64, 3), x))
    narrow = n.op("Relu", conv(n.op("Relu", conv(x, 32, 64, 1)), 32, 32, 3, stride=2))
    x = n.op("Relu", n.op("Add", conv(narrow, 128, 32, 1), conv(x, 128, 64, 1, stride=2)))
    pooled = n.op("GlobalAveragePool", conv(x, WIDTH, 128, 1))
    return n.dense(n.op("Flatten", pooled))


def bert(n):
    x = n.embed(2, 7)
    x = n.op("Add", x, n.op("Gather", n.weight(20, WIDTH), n.count_to(n.size(x, 1))))
    mask = n.op("Cast<to = 9>", n.unsqueeze(n.input(np.array([[1] * 7, [1] * 4 + [0] * 3])), 1, 2))
    return n.encode(n.encode(n.norm(x), mask), mask)


def vit(n):
    x = n.tokens(n.conv(n.floats(2, 3, 8, 8), WIDTH, 3, 4, 4, attributes="<strides = [4, 4]>"))
    shape = n.op("Concat<axis = 0>", n.unsqueeze(n.size(x, 0), 0), n.constant([1, 1]))
    x = n.op("Concat<axis = 1>", n.op("Expand", n.weight(1, 1, WIDTH), shape), x)
    return n.dense(n.op("Gather<axis = 1>", n.encode(x), n.constant(0)))


def gpt_with_cache(n):
    x = n.embed(1, 2)
    past = [n.floats(1, 2, 5, WIDTH // 2) for _ in range(2)]
    keys, values = (n.op("Concat<axis = 2>", old, n.heads(x)) for old in past)
    new = n.unsqueeze(n.count_to(n.size(keys, 2), start=n.size(past[0], 2)), 1)
    return n.attend(x, keys, values, n.op("LessOrEqual", n.count_to(n.size(keys, 2)), new))


def whisper(n):
    x = n.gelu(n.conv(n.floats(1, 10, 20), WIDTH, 10, 3, attributes="<pads = [1, 1]>"))
    x = n.gelu(n.conv(x, WIDTH, WIDTH, 3, attributes="<pads = [1, 1], strides = [2]>"))
    return n.encode(n.tokens(x))


def detr(n):
    image = n.op("Relu", n.conv(n.floats(1, 3, 7, 6), WIDTH, 3, 3, 3))
    ones = n.op("Resize", n.number(np.ones((1, 1, 7, 6))), '""', '""', n.op("Shape", image))
    places = n.op("Sin", n.op("CumSum", ones, n.constant(2)))
    memory = n.encode(n.tokens(n.op("Add", image, places)))
    found = n.attend(n.weight(1, 4, WIDTH), n.heads(memory), n.heads(memory))
    return n.op("Sigmoid", n.dense(found, outputs=4))


def piper(n):
    """Predicted durations decide the length of the sound."""
    x = n.encode(n.embed(1, 5))
    durations = n.op("Ceil", n.op("Exp", n.dense(x, outputs=1)))
    ends = n.op("CumSum", n.op("Cast<to = 7>", durations), n.constant(1))
    frames = n.count_to(n.op("ReduceMax<keepdims = 0>", ends))
    path = n.op("Cast<to = 1>", n.op("Less", frames, ends))
    sound = n.op("LeakyRelu", n.op("MatMul", n.op("Transpose<perm = [0, 2, 1]>", x), path))
    sound = n.op("ConvTranspose<strides = [4], pads = [2, 2]>", sound, n.weight(WIDTH, 6, 8))
    return n.op("Tanh", n.conv(sound, 1, 6, 3, attributes="<dilations = [3], pads = [3, 3]>"))


def quantised(n):
    n.nodes.append(f"bytes, scale, zero = DynamicQuantizeLinear({n.embed(2, 7)})")
    weights = n.constant(n.random.integers(-128, 128, (WIDTH, WIDTH)), np.int8)
    sums = n.op("Cast<to = 1>", n.op("MatMulInteger", "bytes", weights, "zero"))
    return n.encode(n.op("Mul", sums, n.op("Mul", "scale", n.number(0.01))))


@pytest.mark.parametrize(
    "write", [mobilenet, resnet, bert, vit, gpt_with_cache, whisper, detr, piper, quantised]
)
def test_matches_the_reference_in_each_placement(sluice, tmp_path, write):
    n = Network()
    result = write(n)
    text = f"g ({', '.join(n.inputs)}) => (float[] {result}) {{ {' '.join(n.nodes)} }}"
    model = write_model(tmp_path / "m.onnx", text, **n.weights)
    (expected,) = ReferenceEvaluator(str(model)).run(None, n.feeds)
    tolerance = 1e-4 * abs(expected).max()

    steps = {}
    for placement in ["auto", "onednn"]:
        option = "--placement", placement
        actual = run(sluice, model, *option, **n.feeds)[result]
        assert actual.shape == expected.shape, placement
        np.testing.assert_allclose(
            actual, expected, atol=tolerance, equal_nan=False, err_msg=placement
        )
        report = sluice.json("explain", model, "-i", tmp_path / "inputs.npz", *option)
        steps[placement] = report["nodes"]

    forced = steps["onednn"]
    assert {step["backend"] for step in forced if step["op"] == "Softmax"} <= {sluice.backend}
    assert any(step["backend"] == sluice.backend for step in forced)
    # Every model has a product too small to repay a call of oneDNN.
    products = [step for step in steps["auto"] if step["op"] in ["MatMul", "Gemm"]]
    assert any(step["backend"] == "stock" for step in products)
