"""IOBinding: inputs and outputs that are named ahead of a run, and may be the caller's memory."""

import ctypes
import math
from collections.abc import Sequence
from copy import deepcopy
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import DTypeLike

from sluice._types import Array
from sluice.onnxruntime._element_types import numeric_type
from sluice.onnxruntime._errors import Fail, InvalidArgument
from sluice.onnxruntime._options import RunOptions
from sluice.onnxruntime._values import OrtValue, check_device

if TYPE_CHECKING:
    from sluice.onnxruntime._session import InferenceSession


class IOBinding:
    def __init__(self, session: "InferenceSession") -> None:
        self._session = session
        self._inputs: dict[str, OrtValue] = {}
        self._outputs: dict[str, OrtValue] = {}  # In the order of binding.
        self._buffers: dict[str, Array] = {}  # For those outputs that have one.

    def bind_ortvalue_input(self, name: str, ortvalue: OrtValue) -> None:
        if name not in self._session._signature.input_types:
            raise RuntimeError(f"the model has no input named '{name}'")
        self._inputs[name] = ortvalue

    def bind_cpu_input(self, name: str, arr_on_cpu: Array) -> None:
        self.bind_ortvalue_input(name, OrtValue.ortvalue_from_numpy(arr_on_cpu))

    def bind_input(
        self,
        name: str,
        device_type: str,
        device_id: int,
        element_type: int | DTypeLike,
        shape: Sequence[int],
        buffer_ptr: int,
    ) -> None:
        """The caller keeps that memory alive."""
        check_device(device_type)
        self.bind_ortvalue_input(name, _tensor_at(buffer_ptr, element_type, shape))

    def bind_ortvalue_output(self, name: str, ortvalue: OrtValue) -> None:
        self._buffers[name] = ortvalue.numpy()
        self._outputs[name] = ortvalue

    def bind_output(
        self,
        name: str,
        device_type: str = "cpu",
        device_id: int = 0,
        element_type: int | DTypeLike | None = None,
        shape: Sequence[int] | None = None,
        buffer_ptr: int | None = None,
    ) -> None:
        """Without an address, each run makes a new value."""
        check_device(device_type)
        if buffer_ptr is None:
            self._buffers.pop(name, None)
            self._outputs[name] = OrtValue(None, "")
        elif element_type is None or shape is None:
            raise ValueError(
                f"the buffer for the output '{name}' needs an element_type and a shape"
            )
        else:
            self.bind_ortvalue_output(name, _tensor_at(buffer_ptr, element_type, shape))

    def get_outputs(self) -> list[OrtValue]:
        return list(self._outputs.values())

    def copy_outputs_to_cpu(self) -> list[Any]:
        return [deepcopy(output._value) for output in self._outputs.values()]

    def clear_binding_inputs(self) -> None:
        self._inputs.clear()

    def clear_binding_outputs(self) -> None:
        self._outputs.clear()
        self._buffers.clear()

    def synchronize_inputs(self) -> None:
        """A CPU has nothing to wait for."""

    def synchronize_outputs(self) -> None:
        """A CPU has nothing to wait for."""

    def _run(self, options: RunOptions | None) -> None:
        if not self._outputs:
            raise RuntimeError("Error in execution: no output is bound")
        signature = self._session._signature
        try:
            indices = signature.output_indices(list(self._outputs))
            values = self._session._run(self._inputs, options, self._buffers.copy())
        except (Fail, InvalidArgument, ValueError) as error:
            raise RuntimeError(f"Error in execution: {error.args[0]}") from None
        for name, index in zip(self._outputs, indices, strict=True):
            self._outputs[name] = signature.wrap_output(index, values[index])


def _tensor_at(address: int, element_type: int | DTypeLike, shape: Sequence[int]) -> OrtValue:
    size = math.prod(map(int, shape))
    if size == 0 or min(shape, default=0) < 0:  # The first needs no memory; the second is refused.
        return OrtValue.ortvalue_from_shape_and_type(shape, element_type)
    if address <= 0:
        raise RuntimeError(f"buffer_ptr is {address}: expected an address")
    dtype = numeric_type(element_type).dtype
    memory = (ctypes.c_byte * (size * dtype.itemsize)).from_address(address)
    return OrtValue.ortvalue_from_numpy(np.frombuffer(memoryview(memory), dtype).reshape(shape))
