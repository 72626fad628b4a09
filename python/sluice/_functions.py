"""The kinds of eager function that differ only by name."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from sluice import _core
from sluice._types import Array, Input

_PYTHON_NUMBERS = frozenset({bool, int, float})


def in_one_type(*operands: Input) -> tuple[Input, ...]:
    """Gives each Python number the type of the first array, as in add(x, 1)."""
    if _PYTHON_NUMBERS.isdisjoint(map(type, operands)):
        return operands
    arrays = [operand for operand in operands if type(operand) not in _PYTHON_NUMBERS]
    dtype = _core.dtype_of(arrays[0] if arrays else np.array(operands))
    return tuple(_scalar(x, dtype) if type(x) in _PYTHON_NUMBERS else x for x in operands)


def _scalar(number: Input, dtype: str) -> Array:
    if "float" in dtype:
        return _core.cast(np.asarray(number, np.float64), dtype, None)
    if isinstance(number, float) or (dtype == "bool" and not isinstance(number, bool)):
        raise TypeError(f"{number} is no {dtype}, and nothing is promoted: cast the array first")
    scalar = np.asarray(number).astype(dtype)
    if scalar.item() != number:
        raise OverflowError(f"{number} does not fit in {dtype}")
    return scalar


@dataclass(frozen=True)
class Unary:
    name: str

    def __call__(self, x: Input, /, *, out: Array | None = None) -> Array:
        return _core.apply(self.name, (x,), out)


@dataclass(frozen=True)
class Binary:
    name: str

    def __call__(self, a: Input, b: Input, /, *, out: Array | None = None) -> Array:
        return _core.apply(self.name, in_one_type(a, b), out)


@dataclass(frozen=True)
class Reduction:
    name: str

    def __call__(
        self,
        x: Input,
        /,
        axis: int | Sequence[int] | None = None,
        *,
        keepdims: bool = False,
        out: Array | None = None,
    ) -> Array:
        axes = (int(axis),) if isinstance(axis, int | np.integer) else axis
        return _core.reduce(self.name, x, axes, keepdims, out)
