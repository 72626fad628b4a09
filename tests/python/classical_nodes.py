"""Makes and runs models of one node of ai.onnx.ml."""

import numpy as np
import onnx
import sluice
from numpy.testing import assert_array_equal
from onnx import helper
from onnx.numpy_helper import from_array
from onnx.reference import ReferenceEvaluator

NAN, INF = float("nan"), float("inf")


def floats(values):
    return np.array(values, np.float32)


def strings(values):
    return np.array(values, object)


def tensor_type(dtype):
    return helper.make_tensor_type_proto(helper.np_dtype_to_tensor_dtype(np.dtype(dtype)), None)


def model(op, types, **attributes):
    inputs = [helper.make_value_info(f"x{i}", each) for i, each in enumerate(types)]
    outputs = ["label", "y"] if op.endswith("Classifier") else ["y"]
    node = helper.make_node(op, [x.name for x in inputs], outputs, "it", domain="ai.onnx.ml")
    for name, value in attributes.items():
        if value is not None:
            held = from_array(value) if isinstance(value, np.ndarray) else value
            node.attribute.append(helper.make_attribute(name, held))
    graph = helper.make_graph([node], op, inputs, [onnx.ValueInfoProto(name=y) for y in outputs])
    opsets = [helper.make_opsetid("", 21), helper.make_opsetid("ai.onnx.ml", 5)]
    return helper.make_model(graph, opset_imports=opsets)


def load(op, *dtypes, threads=None, **attributes):
    proto = model(op, map(tensor_type, dtypes), **attributes)
    return sluice.Session(proto.SerializeToString(), threads=threads)


def run(op, *inputs, **attributes):
    session = load(op, *(x.dtype for x in inputs), **attributes)
    outputs = session.run(None, {f"x{i}": x for i, x in enumerate(inputs)})
    return outputs if len(outputs) > 1 else outputs[0]


def run_on_map(op, entries, key, value, **attributes):
    kind = helper.make_map_type_proto(key, helper.make_tensor_type_proto(value, []))
    session = sluice.Session(model(op, [kind], **attributes).SerializeToString())
    return session.run(None, {"x0": entries})[0]


def reference(op, x, **attributes):
    return ReferenceEvaluator(model(op, [tensor_type(x.dtype)], **attributes)).run(None, {"x0": x})


def assert_same(actual, expected):
    assert_array_equal(actual, expected, strict=True)


SIDES = floats([[-1], [1]])
STUMP = {
    "nodes_treeids": [0, 0, 0],
    "nodes_nodeids": [0, 1, 2],
    "nodes_featureids": [0, 0, 0],
    "nodes_modes": ["BRANCH_LEQ", "LEAF", "LEAF"],
    "nodes_values": [0.0, 0.0, 0.0],
    "nodes_truenodeids": [1, 0, 0],
    "nodes_falsenodeids": [2, 0, 0],
}


def stump(classes, weights, **more):
    """Half of the weights are the left leaf's."""
    return {
        **STUMP,
        "class_treeids": [0] * len(classes),
        "class_nodeids": sorted([1, 2] * (len(classes) // 2)),
        "class_ids": classes,
        "class_weights": weights,
        "classlabels_int64s": [5, 7],
        **more,
    }
