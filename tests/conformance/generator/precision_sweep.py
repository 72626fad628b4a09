"""The node tests of the ops that ONNX defines by a function body, in float16 and float64.

A body computes in its input's type, so in half precision it can overflow where the op does not.
"""

import copy

import numpy as np
import onnx
from case_file import LAYER_ERROR, Case, Expected, largest
from reference import evaluate, is_float
from standard_suites import as_array

WINDOWS = ["BlackmanWindow", "HammingWindow", "HannWindow"]

# For each op, the greatest magnitudes to give its first inputs, so that a square, product, sum or
# exponential inside it passes float16's 65,504.
LARGE_INPUTS = {
    "AffineGrid": [30_000],
    "Attention": [600, 600],
    "CausalConvWithState": [250, 120],
    "Celu": [60_000],
    "CenterCropPad": [60_000],
    "GroupNormalization": [60_000],
    "LinearAttention": [0.01, 2, 60_000],
    "MeanVarianceNormalization": [60_000],
    "Mish": [60_000],
    "NegativeLogLikelihoodLoss": [60_000],
    "RMSNormalization": [60_000],
    "RotaryEmbedding": [40_000],
    "Selu": [60_000],
    "Shrink": [60_000],
    "SoftmaxCrossEntropyLoss": [20_000],
    "Softsign": [65_504],
    "Swish": [60_000],
    "ThresholdedRelu": [60_000],
} | {op: [] for op in WINDOWS}

FLOAT16_UNIT = 2**-10
FLOAT16_LEAST = 2**-24
FLOAT64_ERROR = 1e-11


def _set_attribute(model, name, value):
    node = model.graph.node[0]
    others = [attribute for attribute in node.attribute if attribute.name != name]
    del node.attribute[:]
    node.attribute.extend([*others, onnx.helper.make_attribute(name, value)])


def _retyped(model, dtype):
    model = copy.deepcopy(model)
    number = onnx.helper.np_dtype_to_tensor_dtype(np.dtype(dtype))
    for value in [*model.graph.input, *model.graph.output]:
        declared = value.type.tensor_type
        if is_float(np.empty(0, onnx.helper.tensor_dtype_to_np_dtype(declared.elem_type))):
            declared.elem_type = number
    if model.graph.node[0].op_type in WINDOWS:
        _set_attribute(model, "output_datatype", number)
    return model


def _asks_for_float32(model):
    """Whether the standard itself has a part of this node computed in float32."""
    node = model.graph.node[0]
    given = {attribute.name: attribute.i for attribute in node.attribute}
    if node.op_type in ["GroupNormalization", "RMSNormalization"]:
        return given.get("stash_type") != onnx.TensorProto.DOUBLE
    return node.op_type in WINDOWS or given.get("softmax_precision") == onnx.TensorProto.FLOAT


def _case(name, model, inputs, dtype):
    model = _retyped(model, dtype)
    inputs = [value.astype(dtype) if is_float(value) else value for value in inputs]
    outputs = []
    for exact in evaluate(_retyped(model, np.float64), inputs):
        if dtype == np.float16:
            tolerance = FLOAT16_UNIT, LAYER_ERROR * largest(exact) + FLOAT16_LEAST
        else:
            share = LAYER_ERROR if _asks_for_float32(model) else FLOAT64_ERROR
            tolerance = 0, share * largest(exact)
        outputs.append(Expected(exact.astype(dtype), *tolerance))
    return Case(f"{name}_{np.dtype(dtype)}", model, inputs, outputs)


def _enlarged(inputs, magnitudes):
    scaled = [
        value.astype(np.float64) / (largest(value) or 1) * magnitude
        for value, magnitude in zip(inputs, magnitudes, strict=False)
    ]
    return scaled + inputs[len(scaled) :]


def _float32_suffices(case):
    """A steep softmax or an unstable recurrence would test only the rounding of float32."""
    outputs = evaluate(_retyped(case.model, np.float32), case.inputs, np.float32)
    return all(
        np.allclose(output.astype(np.float16), expected.value, expected.relative, expected.absolute)
        for output, expected in zip(outputs, case.outputs, strict=True)
    )


def _without_stash(name, model, inputs):
    """GroupNormalization as of opset 18, with a scale and a bias for each group."""
    model = copy.deepcopy(model)
    model.opset_import[0].version = 18
    groups = onnx.helper.get_node_attr_value(model.graph.node[0], "num_groups")
    for parameter in model.graph.input[1:]:
        parameter.type.tensor_type.shape.dim[0].dim_value = groups
    x, scale, bias = inputs
    return _case(name, model, [x, scale[:groups], bias[:groups]], np.float16)


def _cases_of(op, test):
    name = f"{op}_{test.name.removeprefix('test_')}"
    inputs = [as_array(value) for value in test.data_sets[0][0]]
    yield _case(name, test.model, inputs, np.float16)
    if LARGE_INPUTS[op]:
        large = _enlarged(inputs, LARGE_INPUTS[op])
        case = _case(f"{name}_large", test.model, large, np.float16)
        if op not in ["Attention", "LinearAttention"] or _float32_suffices(case):
            yield case
    yield _case(name, test.model, inputs, np.float64)
    if op in ["GroupNormalization", "RMSNormalization"]:
        model = copy.deepcopy(test.model)
        _set_attribute(model, "stash_type", onnx.TensorProto.DOUBLE)
        yield _case(f"{name}_stashed", model, inputs, np.float64)
    if op == "GroupNormalization":
        yield _without_stash(f"{name}_large_opset18", test.model, large)


def cases(tests_by_op):
    for op in LARGE_INPUTS:
        for test in tests_by_op[op]:
            yield from _cases_of(op, test)
