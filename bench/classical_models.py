"""Converts fitted scikit-learn, LightGBM and XGBoost models as their users do."""

from typing import Any
from unittest import mock

import lightgbm
import onnxmltools
import skl2onnx
import xgboost
from onnx import helper
from onnx.helper import make_attribute
from onnxmltools.convert.common.data_types import FloatTensorType


def attribute_without_bools(name: str, value: Any, *more: Any, **options: Any) -> Any:
    """skl2onnx gives bools for the integers of HistGradientBoosting, which protobuf refuses."""
    if name == "nodes_missing_value_tracks_true":
        value = list(map(int, value))
    return make_attribute(name, value, *more, **options)


def convert(model: Any, sample: Any, zipmap: bool = True, types: Any = None) -> bytes:
    """The input is like `sample`, unless `types` declares it in skl2onnx's terms."""
    if isinstance(model, lightgbm.LGBMModel):
        inputs = [("X", FloatTensorType([None, sample.shape[1]]))]
        proto = onnxmltools.convert_lightgbm(model, initial_types=inputs, zipmap=zipmap)
        # It declares one label, whatever the rows, and ONNX Runtime warns of that in each run.
        proto.graph.output[0].type.tensor_type.ClearField("shape")
    elif isinstance(model, xgboost.XGBModel):
        inputs = [("X", FloatTensorType([None, sample.shape[1]]))]
        proto = onnxmltools.convert_xgboost(model, initial_types=inputs)
    else:
        plain = not zipmap and hasattr(model, "classes_")
        with mock.patch.object(helper, "make_attribute", attribute_without_bools):
            proto = skl2onnx.to_onnx(
                model,
                None if types else sample[:1],
                initial_types=types,
                options={"zipmap": False} if plain else None,
                target_opset={"": 21, "ai.onnx.ml": 3},
            )
        for node in proto.graph.node:
            if node.op_type == "StringNormalizer":  # ONNX Runtime's default may not be installed.
                node.attribute.append(make_attribute("locale", "C.UTF-8"))
    serialized: bytes = proto.SerializeToString()
    return serialized
