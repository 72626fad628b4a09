"""Helpers that write small ONNX files."""

import numpy as np
import onnx
import onnx.parser


def write_model(path, text, opset=18, **weights):
    """`text` is a graph in ONNX's text syntax, and then any functions."""
    model = onnx.parser.parse_model(
        f'<ir_version: 10, opset_import: ["": {opset}, "local": 1]>\n{text}'
    )
    for name, value in weights.items():
        model.graph.initializer.append(onnx.numpy_helper.from_array(value, name))
    onnx.save(model, path)
    return path


def run(sluice, model, *arguments, **inputs):
    """Returns the outputs by name."""
    folder = model.parent
    if inputs:
        np.savez(folder / "inputs.npz", **inputs)
        arguments += ("-i", folder / "inputs.npz")
    sluice("run", model, *arguments, "-o", folder / "outputs.npz")
    return dict(np.load(folder / "outputs.npz"))
