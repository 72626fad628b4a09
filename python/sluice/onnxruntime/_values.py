"""OrtValue, which on a CPU is a NumPy array by another name."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import DTypeLike

from sluice._types import Array, SupportsDLPack
from sluice.onnxruntime._element_types import BY_TENSOR_TYPE, numeric_type


def check_device(device_type: str) -> None:
    if device_type.lower() != "cpu":
        raise RuntimeError(f"the device is '{device_type}': Sluice has only 'cpu'")


class OrtValue:
    """A tensor, or any other output of a run. The class methods make one."""

    def __init__(self, value: Any, data_type: str) -> None:
        self._value = value  # As sluice.Session takes and gives it.
        self._data_type = data_type

    @classmethod
    def ortvalue_from_numpy(
        cls, numpy_obj: Array, /, device_type: str = "cpu", device_id: int = 0, vendor_id: int = -1
    ) -> Self:
        """Shares the array's memory, if that is contiguous."""
        check_device(device_type)
        if not isinstance(numpy_obj, np.ndarray):
            raise RuntimeError(f"the value is a {type(numpy_obj).__name__}: expected a NumPy array")
        element = numeric_type(numpy_obj.dtype)
        return cls(np.asarray(numpy_obj, element.dtype, order="C"), f"tensor({element.name})")

    @classmethod
    def ortvalue_from_numpy_with_onnx_type(cls, data: Array, /, onnx_element_type: int) -> Self:
        """Takes the array's bits as another type of the same size."""
        dtype = numeric_type(onnx_element_type).dtype
        if dtype.itemsize != data.itemsize:
            raise RuntimeError(f"the array is {data.dtype}: expected a type as wide as {dtype}")
        return cls.ortvalue_from_numpy(data.view(dtype))

    @classmethod
    def ortvalue_from_shape_and_type(
        cls,
        shape: Sequence[int],
        element_type: int | DTypeLike,
        device_type: str = "cpu",
        device_id: int = 0,
        vendor_id: int = -1,
    ) -> Self:
        if min(shape, default=0) < 0:
            raise RuntimeError(f"the shape is {list(shape)}: expected no negative size")
        zeros = np.zeros(shape, numeric_type(element_type).dtype)
        return cls.ortvalue_from_numpy(zeros, device_type)

    @classmethod
    def from_dlpack(cls, data: SupportsDLPack, /) -> Self:
        return cls.ortvalue_from_numpy(np.from_dlpack(data))  # type: ignore[arg-type]

    def numpy(self) -> Array:
        """The tensor itself, not a copy."""
        if not isinstance(self._value, np.ndarray):
            found = self._data_type if self.has_value() else "empty"
            raise RuntimeError(f"the OrtValue is {found}: expected a tensor")
        return self._value

    def update_inplace(self, data: "Array | OrtValue") -> None:
        source, target = np.asarray(data), self.numpy()
        if (source.dtype, source.size) != (target.dtype, target.size):
            raise RuntimeError(
                f"the data has {source.size} elements of {source.dtype}: "
                f"expected {target.size} of {target.dtype}"
            )
        target[...] = source.reshape(target.shape)

    def shape(self) -> list[int]:
        return list(self.numpy().shape)

    def data_type(self) -> str:
        return self._data_type

    def element_type(self) -> int:
        """ONNX's number for the elements of a tensor, or of a sequence's tensors."""
        for tensor_type, element in BY_TENSOR_TYPE.items():
            if self._data_type in (tensor_type, f"seq({tensor_type})"):
                return element.number
        raise RuntimeError(f"the OrtValue is {self._data_type}, which has no element type")

    def data_ptr(self) -> int:
        return self.numpy().ctypes.data

    def tensor_size_in_bytes(self) -> int:
        return self.numpy().nbytes

    def device_name(self) -> str:
        return "cpu"

    def has_value(self) -> bool:
        return self._value is not None

    def is_tensor(self) -> bool:
        return isinstance(self._value, np.ndarray)

    def is_tensor_sequence(self) -> bool:
        return self.has_value() and self._data_type.startswith("seq(tensor(")

    def is_sparse_tensor(self) -> bool:
        return False

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> Array:
        if copy is None:  # NumPy 1 does not know that value.
            return np.asarray(self.numpy(), dtype)
        return np.array(self.numpy(), dtype, copy=copy)

    def __dlpack__(self, **keywords: Any) -> Any:
        return self.numpy().__dlpack__(**keywords)

    def __dlpack_device__(self) -> tuple[int, int]:
        return self.numpy().__dlpack_device__()
