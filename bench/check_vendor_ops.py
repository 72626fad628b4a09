"""Compares the ops of com.microsoft with ONNX Runtime's, on random nodes.

usage: bench/python bench/check_vendor_ops.py [ROUNDS]
"""

import sys
from collections import Counter
from typing import Any

import numpy as np
from harness import build_python_package
from onnx import helper, numpy_helper
from vendor_nodes import CASES, Case


def model_of(op: str, case: Case) -> tuple[bytes, dict[str, Any]]:
    names = ["" if value is None else f"x{i}" for i, value in enumerate(case.inputs)]
    given = {
        name: np.asarray(value) for name, value in zip(names, case.inputs, strict=True) if name
    }
    feeds = {name: value for name, value in given.items() if int(name[1:]) not in case.constants}
    outputs = [f"y{i}" for i in range(case.outputs)]
    graph = helper.make_graph(
        [helper.make_node(op, names, outputs, domain="com.microsoft", **case.attributes)],
        op,
        [
            helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(x.dtype), x.shape)
            for name, x in feeds.items()
        ],
        [helper.make_empty_tensor_value_info(name) for name in outputs],
        [numpy_helper.from_array(x, name) for name, x in given.items() if name not in feeds],
    )
    opsets = [helper.make_opsetid("", 21), helper.make_opsetid("com.microsoft", 1)]
    return helper.make_model(graph, opset_imports=opsets, ir_version=10).SerializeToString(), feeds


def verdict(op: str, case: Case) -> str:
    import onnxruntime
    import sluice

    onnxruntime.set_default_logger_severity(4)
    model, feeds = model_of(op, case)
    try:
        expected = onnxruntime.InferenceSession(model).run(None, feeds)
    except Exception:  # Its exceptions have no other base.
        return "refused by ONNX Runtime"
    actual = sluice.Session(model).run(None, feeds)
    for index, (ours, theirs) in enumerate(zip(actual, expected, strict=True)):
        is_real = theirs.dtype.kind == "f"
        limit = case.tolerance * max(1, np.abs(theirs).max()) if is_real else case.steps
        alike = (ours.shape, ours.dtype) == (theirs.shape, theirs.dtype)
        if not alike or not np.abs(ours.astype(np.float64) - theirs).max() <= limit:
            shapes = [getattr(value, "shape", None) for value in case.inputs]
            print(f"{op}, output {index}: {case.attributes} {shapes}", file=sys.stderr)
            return "different"
    return "equal"


def main() -> None:
    rounds = int(sys.argv[1]) if sys.argv[1:] else 300
    sys.path.append(str(build_python_package()))
    failed = False
    for op, make in CASES.items():
        verdicts = Counter(verdict(op, make()) for _ in range(rounds))
        print(op, dict(verdicts))
        failed |= verdicts["different"] > 0 or verdicts["equal"] == 0
    sys.exit(failed)


if __name__ == "__main__":
    main()
