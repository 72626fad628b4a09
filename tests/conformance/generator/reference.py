"""ONNX's reference evaluator, made to compute in float64 throughout."""

from contextlib import ExitStack
from types import SimpleNamespace
from unittest import mock

import numpy as np
from onnx.reference import ReferenceEvaluator
from onnx.reference.op_run import OpRun
from onnx.reference.ops import op_causal_conv_with_state, op_hamming_window, op_linear_attention

# These name float32 in their code, whatever the type of their inputs.
NARROWING_MODULES = [op_causal_conv_with_state, op_hamming_window, op_linear_attention]
WIDE_NUMPY = SimpleNamespace(**vars(np) | {"float32": np.float64})


class GroupNormalization(OpRun):
    def _run(self, x, scale, bias, epsilon, num_groups, **_):
        groups = x.reshape(len(x), num_groups, -1)
        centred = groups - groups.mean(-1, keepdims=True)
        normal = centred / np.sqrt(groups.var(-1, keepdims=True) + epsilon)
        rows = normal.reshape(len(x), len(scale), -1)  # Groups before opset 21, then channels.
        return ((rows * scale[:, None] + bias[:, None]).reshape(x.shape),)


class RMSNormalization(OpRun):
    def _run(self, x, scale, axis, epsilon, **_):
        axes = tuple(range(axis % x.ndim, x.ndim))
        return (x / np.sqrt((x * x).mean(axes, keepdims=True) + epsilon) * scale,)


def is_float(array):
    return array.dtype.kind == "f" or array.dtype.name == "bfloat16"


def evaluate(model, inputs, dtype=np.float64):
    """Runs a model of one node, with its floating-point inputs converted to `dtype`."""
    evaluator = ReferenceEvaluator(model, new_ops=[GroupNormalization, RMSNormalization])
    (node,) = evaluator.rt_nodes_
    for name, value in vars(node).items():
        if isinstance(value, np.float32):
            setattr(node, name, float(value))
    feeds = {
        declared.name: value.astype(dtype) if is_float(value) else value
        for declared, value in zip(model.graph.input, inputs, strict=True)
    }
    with ExitStack() as stack:
        for module in NARROWING_MODULES if dtype == np.float64 else []:
            stack.enter_context(mock.patch.object(module, "np", WIDE_NUMPY))
        return [np.asarray(output) for output in evaluator.run(None, feeds)]
