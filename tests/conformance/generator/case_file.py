"""A suite as one file, which Bazel handles far faster than thousands of small ones.

Each case is its name and its numbers of inputs and outputs, then its model, its inputs, and each
output after its relative and absolute tolerance. A message is its length, a newline and its bytes.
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
    if isinstance(message, np.ndarray | np.generic):
        message = onnx.numpy_helper.from_array(np.asarray(message))
    data = message.SerializeToString()
    return b"%d\n%b\n" % (len(data), data)


def write_cases(path, cases):
    with path.open("wb") as file:
        for case in cases:
            file.write(f"{case.name} {len(case.inputs)} {len(case.outputs)}\n".encode())
            file.writelines(map(_framed, [case.model, *case.inputs]))
            for output in case.outputs:
                file.write(f"{output.relative} {output.absolute} ".encode())
                file.write(_framed(output.value))
