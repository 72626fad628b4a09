"""The three spellings of an element type: ONNX's number, ONNX Runtime's name and NumPy's."""

from functools import cache
from importlib import import_module
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import DTypeLike


class ElementType(NamedTuple):
    number: int
    name: str
    numpy_name: str

    @property
    def dtype(self) -> np.dtype[Any]:
        return _dtype_named(self.numpy_name)


# Types of under 8 bits are absent: ONNX Runtime packs them, and NumPy does not.
_TYPES = [
    ElementType(1, "float", "float32"),
    ElementType(2, "uint8", "uint8"),
    ElementType(3, "int8", "int8"),
    ElementType(4, "uint16", "uint16"),
    ElementType(5, "int16", "int16"),
    ElementType(6, "int32", "int32"),
    ElementType(7, "int64", "int64"),
    ElementType(8, "string", "object"),
    ElementType(9, "bool", "bool"),
    ElementType(10, "float16", "float16"),
    ElementType(11, "double", "float64"),
    ElementType(12, "uint32", "uint32"),
    ElementType(13, "uint64", "uint64"),
    ElementType(16, "bfloat16", "bfloat16"),
    ElementType(17, "float8e4m3fn", "float8_e4m3fn"),
    ElementType(18, "float8e4m3fnuz", "float8_e4m3fnuz"),
    ElementType(19, "float8e5m2", "float8_e5m2"),
    ElementType(20, "float8e5m2fnuz", "float8_e5m2fnuz"),
    ElementType(24, "float8e8m0", "float8_e8m0fnu"),
]
_BY_NUMBER = {each.number: each for each in _TYPES}
_BY_NUMPY_NAME = {each.numpy_name: each for each in _TYPES}
BY_TENSOR_TYPE = {f"tensor({each.name})": each for each in _TYPES}


@cache
def _dtype_named(name: str) -> np.dtype[Any]:
    is_add_on = name.startswith(("bfloat", "float8"))
    dtype: np.dtype[Any] = np.dtype(
        getattr(import_module("ml_dtypes"), name) if is_add_on else name
    )
    return dtype


def numeric_type(given: int | DTypeLike) -> ElementType:
    """From ONNX's number, or from whatever NumPy takes for a type."""
    if isinstance(given, int):
        found = _BY_NUMBER.get(given)
    else:
        found = _BY_NUMPY_NAME.get(np.dtype(given).name)
    if found is None or found.name == "string":
        raise RuntimeError(
            f"the element type is {given}: expected bools, or real numbers of 8 to 64 bits"
        )
    return found
