"""A model's first output in float64, by which the engines' errors are measured."""

import hashlib
from typing import Any

import numpy as np
import onnx
from models import MODELS, Feeds, model_path
from onnx.reference import ReferenceEvaluator


def _by_onnx(name: str, feeds: Feeds) -> Any:
    def widened(array: Any) -> Any:
        return array.astype(np.float64) if array.dtype == np.float32 else array

    model = onnx.load(model_path(name))
    attributes = [attribute for node in model.graph.node for attribute in node.attribute]
    for tensor in [
        *model.graph.initializer,
        *(each.t for each in attributes if each.HasField("t")),
    ]:
        array = widened(onnx.numpy_helper.to_array(tensor))
        tensor.CopyFrom(onnx.numpy_helper.from_array(array, tensor.name))
    for attribute in attributes:
        if attribute.name == "to" and attribute.i == onnx.TensorProto.FLOAT:
            attribute.i = onnx.TensorProto.DOUBLE
    outputs: Any = ReferenceEvaluator(model).run(None, {k: widened(v) for k, v in feeds.items()})
    return outputs[0]


def first_output(name: str, feeds: Feeds) -> Any:
    """From PyTorch for an export, and else from ONNX's reference code. It is cached."""
    digest = hashlib.sha256(b"".join(value.tobytes() for value in feeds.values())).hexdigest()
    path = model_path(name).with_suffix(f".{digest[:10]}.npy")
    if not path.exists():
        if source := MODELS[name].source:
            import exports

            np.save(path, exports.in_float64(source(exports), feeds))
        else:
            np.save(path, _by_onnx(name, feeds))
    return np.load(path)
