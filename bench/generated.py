"""Models that are written node by node, with seeded weights."""

from pathlib import Path
from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper


class Writer:
    def __init__(self) -> None:
        self.random = np.random.default_rng(0)
        self.inputs: list[Any] = []
        self.constants: list[Any] = []
        self.nodes: list[Any] = []

    def input(self, name: str, *shape: int | str) -> str:
        self.inputs.append(helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, shape))
        return name

    def constant(self, value: Any) -> str:
        name = f"c{len(self.constants)}"
        self.constants.append(numpy_helper.from_array(np.asarray(value), name))
        return name

    def weights(self, *shape: int, fan_in: int = 1) -> str:
        return self.constant(self.random.standard_normal(shape, np.float32) * (2 / fan_in) ** 0.5)

    def op(self, op: str, *inputs: str, **attributes: Any) -> str:
        name = f"v{len(self.nodes)}"
        self.nodes.append(helper.make_node(op, inputs, [name], name, **attributes))
        return name

    def dense(self, x: str, inputs: int, outputs: int) -> str:
        product = self.op("MatMul", x, self.weights(inputs, outputs, fan_in=inputs))
        return self.op("Relu", self.op("Add", product, self.weights(outputs)))

    def layers(self, x: str, *widths: int) -> str:
        for index in range(len(widths) - 1):
            x = self.dense(x, widths[index], widths[index + 1])
        return x

    def save(self, output: str, path: Path, opset: int = 17) -> None:
        outputs = [helper.make_tensor_value_info(output, onnx.TensorProto.FLOAT, None)]
        graph = helper.make_graph(self.nodes, "generated", self.inputs, outputs, self.constants)
        opsets = [helper.make_opsetid("", opset)]
        onnx.save(helper.make_model(graph, opset_imports=opsets, ir_version=8), path, "protobuf")


_FEATURES, _SLICES, _TOWERS = 303, 1449, 10


def ranking(path: Path) -> None:
    """Slices of 8 from features of 64, in ten towers of 256-128-64 under a 256-64-8 head."""
    w = Writer()
    features = [w.input(f"feature{index}", 1, 64) for index in range(_FEATURES)]
    slices = []
    for index in range(_SLICES):
        start = 8 * (index // _FEATURES)
        bounds = [w.constant([number]) for number in [start, start + 8, 1]]
        slices.append(w.op("Slice", features[index % _FEATURES], *bounds))
    towers = []
    for tower in range(_TOWERS):
        parts = slices[tower::_TOWERS]
        towers.append(w.layers(w.op("Concat", *parts, axis=1), 8 * len(parts), 256, 128, 64))
    w.save(w.layers(w.op("Concat", *towers, axis=1), 64 * _TOWERS, 256, 64, 8), path)


def recurrent_layers(path: Path) -> dict[str, Any]:
    """Each kind, at some widths and batch sizes. Returns its feeds."""
    w, sums = Writer(), []
    feeds: dict[str, Any] = {}
    kinds = {"RNN": (1, {}), "GRU": (3, {"linear_before_reset": 1}), "LSTM": (4, {})}
    for batch, size in [(1, 32), (1, 128), (1, 400), (4, 64), (16, 256)]:
        x = w.input(f"x{len(feeds)}", 50, batch, size)
        feeds[x] = w.random.standard_normal((50, batch, size), np.float32)
        for op, (gates, attributes) in kinds.items():
            weights = [w.weights(1, gates * size, size, fan_in=2 * size) for _ in range(2)]
            sums.append(w.op("ReduceSum", w.op(op, x, *weights, hidden_size=size, **attributes)))
    w.save(w.op("Sum", *sums), path)
    return feeds


def ranking_feeds() -> dict[str, Any]:
    random = np.random.default_rng(0)
    return {f"feature{i}": random.standard_normal((1, 64), np.float32) for i in range(_FEATURES)}


def dense_layer(m: int, k: int, n: int, path: Path) -> None:
    w = Writer()
    w.save(w.dense(w.input("x", m, k), k, n), path)


def residual_chain(blocks: int, path: Path) -> None:
    """Five small nodes in each block, for timing the load of a large graph."""
    w = Writer()
    x = w.input("x", 1, 8)
    for _ in range(blocks):
        x = w.op("Tanh", w.op("Add", x, w.dense(x, 8, 8)))
    w.save(x, path)


def convolutions(path: Path) -> None:
    """For images of any size, with 16 channels."""
    w = Writer()
    x = w.input("x", 1, 16, "height", "width")
    for size in [3, 1]:
        weights = w.weights(16, 16, size, size, fan_in=16 * size * size)
        x = w.op("Relu", w.op("Conv", x, weights, pads=[size // 2] * 4))
    w.save(x, path)


def single_ops(path: Path) -> dict[str, Any]:
    """What the other models have seldom, or at few sizes. Returns its feeds."""
    w = Writer()
    feeds: dict[str, Any] = {}
    results = []
    for channels, side in [
        (16, 6),
        (32, 12),
        (96, 14),
        (256, 7),
        (64, 28),
        (192, 28),
        (64, 56),
        (48, 96),
    ]:
        name = f"x{len(feeds)}"
        feeds[name] = w.random.standard_normal((1, channels, side, side), np.float32)
        mix = w.weights(channels, channels, 1, 1, fan_in=channels)
        image = w.op("Conv", w.input(name, 1, channels, side, side), mix)
        rows = w.op("Transpose", image, perm=[0, 2, 3, 1])
        spread = w.weights(channels, channels // 2, 4, 4, fan_in=4 * channels)
        branches = [
            *(w.op(op, image) for op in ["Relu", "Sigmoid", "Tanh"]),
            w.op("Gelu", image, approximate="tanh"),
            w.op("MaxPool", image, kernel_shape=[3, 3], strides=[2, 2]),
            w.op("AveragePool", image, kernel_shape=[3, 3]),
            w.op("Softmax", rows),
            w.op("LayerNormalization", rows, w.weights(channels), w.weights(channels)),
            w.op("MatMul", rows, w.op("Transpose", rows, perm=[0, 1, 3, 2])),
            w.op("ConvTranspose", image, spread, strides=[2, 2]),
        ]
        results += [w.op("ReduceMax", branch) for branch in branches]
    for length, depth in [(24, 64), (100, 16), (100, 128), (260, 64), (600, 32), (600, 96)]:
        name = f"x{len(feeds)}"
        feeds[name] = w.random.standard_normal((2, length, depth), np.float32) / depth**0.5
        x = w.input(name, 2, length, depth)
        scores = w.op("MatMul", x, w.op("Transpose", x, perm=[0, 2, 1]))
        attended = w.op("MatMul", w.op("Softmax", scores), x)
        results.append(w.op("Unsqueeze", w.op("ReduceMax", attended), w.constant([0])))
    w.save(w.op("Concat", *results, axis=0), path, opset=20)
    return feeds


def compact_layers(form: str, path: Path) -> None:
    """64 MB of dense layers, whose weights are stored in one of the forms of weight_memory.py."""
    w = Writer()
    x = w.input("x", 16, 1024)
    half = onnx.TensorProto.BFLOAT16 if form == "bfloat16" else onnx.TensorProto.FLOAT16
    scale, zero = w.constant(np.float32(0.001)), w.constant(np.uint8(128))
    computes_in_half = form in ["float16", "bfloat16"]
    x = w.op("Cast", x, to=half) if computes_in_half else x
    for _ in range(64 if "int8" in form else 32):
        values = w.random.integers(-50, 50, (1024, 1024), np.int8)
        if "int8" in form:
            weights = w.op("DequantizeLinear", w.constant(values), scale)
        else:
            weights = w.constant((values / 1000).astype(helper.tensor_dtype_to_np_dtype(half)))
        if "cast" in form:
            weights = w.op("Cast", weights, to=onnx.TensorProto.FLOAT)
        if "QDQ" in form:
            x = w.op("DequantizeLinear", w.op("QuantizeLinear", x, scale, zero), scale, zero)
        x = w.op("MatMul", x, weights)
    w.save(w.op("Cast", x, to=onnx.TensorProto.FLOAT), path)
