"""Writes the benchmark's ONNX models as TensorFlow graphs, with channels last as its users do."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np
import onnx
import tensorflow as tf
from onnx.reference import ReferenceEvaluator


def _padded(pads: list[int]) -> list[list[int]]:
    return [[0, 0], pads[0::2], pads[1::2], [0, 0]]


def _conv(
    x: Any, w: Any, b: Any, *, pads: list[int], strides: list[int], group: int, **_: Any
) -> Any:
    if group == 1:
        y = tf.nn.conv2d(x, w.transpose(2, 3, 1, 0), strides, _padded(pads))
    else:
        # As Keras writes it. With oneDNN on, TensorFlow 2.22 aborts on explicit padding here.
        x, padding = (x, "SAME") if strides == [1, 1] else (tf.pad(x, _padded(pads)), "VALID")
        y = tf.nn.depthwise_conv2d(x, w.transpose(2, 3, 0, 1), [1, *strides, 1], padding)
    return tf.nn.bias_add(y, b)


def _add(a: Any, b: Any) -> Any:
    a, b = (b, a) if isinstance(a, np.ndarray) else (a, b)
    is_bias = isinstance(b, np.ndarray) and b.ndim == 1
    return tf.nn.bias_add(a, b) if is_bias else a + b


def _clip(x: Any, low: Any, high: Any) -> Any:
    return tf.nn.relu6(x) if (low, high) == (0, 6) else tf.clip_by_value(x, low, high)


_OPS: dict[str, Callable[..., Any]] = {
    "Add": _add,
    "Cast": lambda x, to: tf.cast(x, onnx.helper.tensor_dtype_to_np_dtype(to)),
    "Clip": _clip,
    "Concat": lambda *parts, axis: tf.concat(parts, axis),
    "Conv": _conv,
    "Div": tf.divide,
    "Erf": tf.math.erf,
    "Flatten": lambda x, axis: tf.reshape(x, [x.shape[0], -1]),
    "Gather": lambda x, indices, axis=0: tf.gather(x, indices, axis=axis),
    "Gemm": lambda x, w, b, **a: tf.nn.bias_add(x @ (w.T if a.get("transB") else w), b),
    "GlobalAveragePool": lambda x: tf.reduce_mean(x, [1, 2], keepdims=True),
    "MatMul": tf.matmul,
    "MaxPool": lambda x, **a: tf.nn.max_pool2d(
        x, a["kernel_shape"], a["strides"], _padded(a["pads"])
    ),
    "Mul": tf.multiply,
    "Pow": lambda x, power: tf.square(x) if power == 2 else tf.pow(x, power),
    "ReduceMean": lambda x, axes, keepdims=1: tf.reduce_mean(x, axes, bool(keepdims)),
    "Relu": tf.nn.relu,
    "Reshape": tf.reshape,
    "Shape": lambda x: np.array(x.shape, np.int64),
    "Slice": lambda x, starts, ends, _: x[:, starts[0] : ends[0]],
    "Softmax": lambda x, axis: tf.nn.softmax(x, axis),
    "Sqrt": tf.sqrt,
    "Sub": tf.subtract,
    "Transpose": lambda x, perm: tf.transpose(x, perm),
    "Unsqueeze": lambda x, axes: functools.reduce(tf.expand_dims, axes, x),
}


def _folded(node: Any, known: dict[str, Any], model: Any) -> Any:
    untyped = onnx.helper.make_empty_tensor_value_info
    inputs, outputs = [untyped(name) for name in known], [untyped(node.output[0])]
    graph = onnx.helper.make_graph([node], "fold", inputs, outputs)
    alone = onnx.helper.make_model(graph, opset_imports=model.opset_import)
    results: Any = ReferenceEvaluator(alone).run(None, known)
    return results[0]


def bind(path: str, threads: int, feeds: dict[str, Any]) -> Callable[[], Any]:
    tf.config.threading.set_intra_op_parallelism_threads(threads)
    tf.config.threading.set_inter_op_parallelism_threads(1)
    model = onnx.load(path)

    def forward(*inputs: Any) -> Any:
        values = {c.name: onnx.numpy_helper.to_array(c) for c in model.graph.initializer}
        values |= dict(zip(feeds, inputs, strict=True))
        for node in model.graph.node:
            operands = [values[name] for name in node.input]
            if any(map(tf.is_tensor, operands)):
                attributes = {a.name: onnx.helper.get_attribute_value(a) for a in node.attribute}
                result = _OPS[node.op_type](*operands, **attributes)
            else:
                result = _folded(node, dict(zip(node.input, operands, strict=True)), model)
            values[node.output[0]] = result
        return values[model.graph.output[0].name]

    inputs = [tf.constant(np.moveaxis(x, 1, -1) if x.ndim == 4 else x) for x in feeds.values()]
    function = tf.function(forward, autograph=False).get_concrete_function(*inputs)
    return lambda: function(*inputs).numpy()
