"""Writes swish.onnx, a model of one custom node."""

from pathlib import Path

import onnx

MODEL = """
<ir_version: 8, opset_import: ["" : 17, "com.example" : 1]>
swish (float[count] x) => (float[count] y) { y = com.example.Swish <beta = 2.0> (x) }
"""

onnx.save(onnx.parser.parse_model(MODEL), Path(__file__).with_name("swish.onnx"))
