"""Models and inputs for the tests."""

from pathlib import Path

import numpy as np
import onnx.parser

DIGITS = Path("examples/digits/digits.onnx").absolute()
SEVEN = np.load("examples/digits/seven.npy")


def model(graph):
    """The bytes of a model, from a graph in ONNX's text syntax."""
    header = '<ir_version: 10, opset_import: ["": 21]>\n'
    return onnx.parser.parse_model(header + graph).SerializeToString()


def identity(onnx_type="float"):
    return model(f"g ({onnx_type}[] x) => ({onnx_type}[] y) {{ y = Identity(x) }}")


ENDLESS = model("""
    g (float[1] x) => (float[1] y) <bool forever = {1}> {
        y = Loop("", forever, x) <
            body = step (int64 i, bool go, float[1] a) => (bool on, float[1] b) {
                on = Identity(go)
                b = Neg(a)
            }>
    }""")
