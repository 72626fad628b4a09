"""ONNX's own backend tests, with the tolerances of its own runner."""

from collections import defaultdict
from fnmatch import fnmatch

import numpy as np
import onnx
from case_file import Case, Expected

BFLOAT16_TWO_UNITS = 2**-6

# Tests that expect what the standard does not ask.
DISPUTED = [
    # The very numbers that NumPy draws.
    "test_bernoulli*",
    # NumPy's rounding error in float32, 1.9e-7, to within 1e-7. The exact value there is 0.
    "test_dft_inverse*",
    # NumPy's rounding within a float16 Softmax. At the one element that differs, Sluice is nearer
    # to float64.
    "test_attention_4d_causal_fp16_expanded",
    # That what ceil_mode adds counts as padding, against ONNX 1.22's test and ONNX Runtime.
    "test_averagepool_3d_dilations_large_count_include_pad_is_1_ceil_mode_is_True",
]


def by_op(node_tests):
    """The tests of a single node, without their expansions into function bodies."""
    tests = defaultdict(list)
    for test in node_tests:
        if "_expanded" not in test.name:
            tests[test.model.graph.node[0].op_type].append(test)
    return dict(tests)


def as_array(value):
    if isinstance(value, onnx.TensorProto):
        return onnx.numpy_helper.to_array(value)
    return np.asarray(value)


def _case(name, model, inputs, outputs, relative=1e-3, absolute=1e-7):
    graph = model.graph
    expected = []
    for declared, value in zip(graph.output, outputs, strict=True):
        coarse = declared.type.tensor_type.elem_type == onnx.TensorProto.BFLOAT16
        expected.append(Expected(value, max(relative, coarse * BFLOAT16_TWO_UNITS), absolute))
    return Case(name, model, inputs, expected)


def node_cases(node_tests):
    for test in node_tests:
        if any(fnmatch(test.name, pattern) for pattern in DISPUTED):
            continue
        ((inputs, outputs),) = test.data_sets
        yield _case(test.name, test.model, inputs, outputs, test.rtol, test.atol)


def stored_cases(suite):
    for folder in sorted(suite.iterdir()):
        (data,) = folder.glob("test_data_set_*")
        inputs, outputs = (
            [onnx.load_tensor(file) for file in sorted(data.glob(f"{kind}_?.pb"))]
            for kind in ["input", "output"]
        )
        yield _case(folder.name, onnx.load(folder / "model.onnx"), inputs, outputs)
