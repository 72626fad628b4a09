"""A suite as one file, which Bazel handles far faster than thousands of small ones.

Each case is its name and its numbers of inputs and outputs, then its model, its inputs, and each
output after its relative and absolute tolerance. A message is its length, a newline and its bytes.
A value is "tensor" and a message, or "sequence" and a count of values, or "none".
"""

from dataclasses import dataclass

import numpy as np
import onnx

# What the default precision allows, as shares of the largest output.
LAYER_ERROR = 2e-5
MODEL_ERROR = 1e-4


@dataclass
class Expected:
    value: np.ndarray | onnx.TensorProto
    relative: float = 0
    absolute: float = 0


@dataclass
class Case:
    name: str
    model: onnx.ModelProto
    inputs: list[np.ndarray | onnx.TensorProto]
    outputs: list[Expected]  # Empty if the standard gives the node no meaning.


def largest(array):
    """The greatest finite magnitude."""
    values = np.abs(array.astype(np.float64))
    return float(values[np.isfinite(values)].max(initial=0))


def _framed(message):
    data = message.SerializeToString()
    return b"%d\n%b\n" % (len(data), data)


def _value(value):
    if value is None:
        return b"none\n"
    if isinstance(value, list):
        return b"sequence %d\n%b" % (len(value), b"".join(map(_value, value)))
    if not isinstance(value, onnx.TensorProto):
        value = onnx.numpy_helper.from_array(np.asarray(value))
    return b"tensor " + _framed(value)


def write_cases(path, cases):
    with path.open("wb") as file:
        for case in cases:
            file.write(f"{case.name} {len(case.inputs)} {len(case.outputs)}\n".encode())
            file.writelines([_framed(case.model), *map(_value, case.inputs)])
            for output in case.outputs:
                file.write(f"{output.relative} {output.absolute} ".encode())
                file.write(_value(output.value))
