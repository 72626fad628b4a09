"""ONNX's nine light models with seeded random weights, against NumPy in float64.

As shipped their weights are constant and their outputs uniform, so a wrong layer would pass.
"""

from pathlib import Path

import numpy as np
import onnx
from case_file import MODEL_ERROR, Case, Expected, largest
from numpy.lib.stride_tricks import sliding_window_view
from onnx import helper, numpy_helper

# The others name the sizes of their images in a Reshape or in the window of a pool.
SMALLER_SIDES = {"bvlc_alexnet": 128, "densenet121": 96, "vgg19": 64, "zfnet512": 128}
HIDDEN_WIDTH = 512

# A large weight repeats this many numbers, to keep the file small. It is a prime above any number
# of rows, so no two rows are alike.
PERIOD = 4099


def _windows(x, padding, kernel_shape, strides=(1, 1), pads=(0, 0, 0, 0)):
    """As [batch, channel, row, column, window's row, window's column]."""
    padded = np.pad(x, [(0, 0), (0, 0), pads[0::2], pads[1::2]], constant_values=padding)
    return sliding_window_view(padded, kernel_shape, (2, 3))[:, :, :: strides[0], :: strides[1]]


def _conv(x, w, bias=None, group=1, **window):
    (windows,) = _windows(x, 0, **{"kernel_shape": w.shape[2:]} | window)
    columns = windows.transpose(0, 3, 4, 1, 2).reshape(group, w[0].size, -1)
    y = (w.reshape(group, -1, w[0].size) @ columns).reshape(1, len(w), *windows.shape[1:3])
    return y if bias is None else y + bias[:, None, None]


def _average_pool(x, **window):
    counts = _windows(np.ones_like(x[:, :1]), 0, **window).sum((4, 5))
    return _windows(x, 0, **window).sum((4, 5)) / counts


def _batch_normalization(x, *parameters, epsilon=1e-5):
    scale, bias, mean, variance = (parameter[:, None, None] for parameter in parameters)
    return (x - mean) / np.sqrt(variance + epsilon) * scale + bias


def _lrn(x, size, alpha, beta, bias):
    squares = np.pad(x * x, [(0, 0), ((size - 1) // 2, size // 2), (0, 0), (0, 0)])
    return x / (bias + alpha * sliding_window_view(squares, size, 1).mean(-1)) ** beta


OPS = {
    "Add": np.add,
    "AveragePool": _average_pool,
    "BatchNormalization": _batch_normalization,
    "Concat": lambda *parts, axis: np.concatenate(parts, axis),
    "Conv": _conv,
    "Dropout": lambda x, ratio: x,
    "Gemm": lambda a, b, c, transB: a @ b.T + c,
    "GlobalAveragePool": lambda x: x.mean((2, 3), keepdims=True),
    "LRN": _lrn,
    "MaxPool": lambda x, **window: _windows(x, -np.inf, **window).max((4, 5)),
    "Mul": np.multiply,
    "Relu": lambda x: np.maximum(x, 0),
    "Reshape": lambda x, shape: x.reshape(shape),
    "Softmax": lambda x: np.exp(x) / np.exp(x).sum(),
    "Sum": lambda *terms: sum(terms),
    "Transpose": lambda x, perm: x.transpose(perm),
    "Unsqueeze": lambda x, axes: np.expand_dims(x, tuple(axes)),
}


class Rewriter:
    """Evaluates a model node by node, and draws each weight to suit the values that reach it.

    So every layer's output is of order one, and neither a bias nor a branch is drowned.
    """

    def __init__(self, model, side):
        self.random = np.random.default_rng(0)
        self.nodes, self.initializers, self.values = [], [], {}
        self.weight_shapes = {}
        for tensor in model.graph.initializer:
            if tensor.data_type == onnx.TensorProto.INT64:
                self.values[tensor.name] = numpy_helper.to_array(tensor)
            else:
                self.weight_shapes[tensor.name] = tuple(tensor.dims)
        stored = {tensor.name for tensor in model.graph.initializer}
        (self.input,) = (value.name for value in model.graph.input if value.name not in stored)
        self.image = self.random.standard_normal((1, 3, side, side), np.float32)
        self.values[self.input] = self.image.astype(np.float64)
        for node in model.graph.node:
            self.add(node)

    def store(self, name, value):
        self.initializers.append(numpy_helper.from_array(value, name))
        return name

    def draw(self, name, shape, centre, spread):
        size = int(np.prod(shape))
        numbers = self.random.uniform(centre - spread, centre + spread, min(size, PERIOD))
        numbers = numbers.astype(np.float32)
        self.values[name] = np.resize(numbers.astype(np.float64), shape)
        if size <= PERIOD:
            self.store(name, numbers.reshape(shape))
            return
        period = self.store(f"{name}/period", numbers)
        repeats = self.store(f"{name}/repeats", np.array([size // PERIOD + 1]))
        sizes = self.store(f"{name}/sizes", np.array(shape))
        self.nodes += [
            helper.make_node("Tile", [period, repeats], [f"{name}/tiled"]),
            helper.make_node("Slice", [f"{name}/tiled"], [f"{name}/flat"], starts=[0], ends=[size]),
            helper.make_node("Reshape", [f"{name}/flat", sizes], [name]),
        ]

    def draw_operand(self, node, index):
        name = node.input[index]
        shape = self.weight_shapes[name]
        if node.op_type == "Unsqueeze":  # The factor or the term of a Caffe Scale layer.
            return self.draw(name, shape, 0.5, 1)
        x = self.values[node.input[0]]
        power = np.mean(x * x)
        if node.op_type == "Gemm":
            rows = shape[0] if shape[0] == 1000 else HIDDEN_WIDTH
            shape = (rows, x.size) if index == 1 else (rows,)
        if node.op_type == "BatchNormalization":
            ranges = {1: (1, 0.5), 2: (0, 0.5), 3: (0, power**0.5 / 2), 4: (power, power / 2)}
            return self.draw(name, shape, *ranges[index])
        spread = np.sqrt(3 / np.prod(shape[1:]) / power) if index == 1 else 0.5
        return self.draw(name, shape, 0, spread)

    def add(self, node):
        result = node.output[0]
        if node.op_type == "ConstantOfShape":
            self.weight_shapes[result] = tuple(self.values[node.input[0]])
            return
        if node.op_type == "Reshape":
            shape = self.values[node.input[1]]
            if node.input[0] in self.weight_shapes:
                self.weight_shapes[result] = tuple(shape)
                return
            self.values[f"{result}/sizes"] = np.array([1, -1]) if len(shape) == 2 else shape
            node.input[1] = self.store(f"{result}/sizes", self.values[f"{result}/sizes"])
        for attribute in node.attribute:
            if node.op_type == "LRN" and attribute.name == "alpha":
                attribute.f = 0.5  # The original is for values in the hundreds.
        for index, name in enumerate(node.input):
            if name not in self.values:
                self.draw_operand(node, index)
        attributes = {item.name: helper.get_attribute_value(item) for item in node.attribute}
        self.values[result] = OPS[node.op_type](*map(self.values.get, node.input), **attributes)
        self.nodes.append(node)


def _observed(nodes):
    """The scores, and the images after the first pool and before the last.

    Averaging over an image would hide a small error in an early layer.
    """
    pools = [node for node in nodes if node.op_type.endswith("Pool")]
    logits = nodes[-1].input if nodes[-1].op_type == "Softmax" else []
    return [*nodes[-1].output, *logits, pools[0].output[0], pools[-1].input[0]]


def _case(path):
    name = path.stem.removeprefix("light_")
    original = onnx.load(path)
    net = Rewriter(original, SMALLER_SIDES.get(name, 224))
    results = _observed(net.nodes)

    def declare(value):
        return helper.make_tensor_value_info(value, onnx.TensorProto.FLOAT, net.values[value].shape)

    graph = helper.make_graph(
        net.nodes, name, [declare(net.input)], list(map(declare, results)), net.initializers
    )
    model = helper.make_model(graph, opset_imports=original.opset_import)
    outputs = [net.values[result].astype(np.float32) for result in results]
    expected = [Expected(output, absolute=MODEL_ERROR * largest(output)) for output in outputs]
    return Case(name, model, [net.image], expected)


def cases():
    folder = Path(onnx.__file__).parent / "backend/test/data/light"
    return map(_case, sorted(folder.glob("*.onnx")))
