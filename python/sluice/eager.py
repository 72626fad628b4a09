"""Operations on NumPy and DLPack arrays of any strides, computed at once.

    y = eager.add(x, x.T)
    eager.mul(y, 2, out=y)

Operands broadcast as in NumPy but have one type, which a Python number takes on. A result is a new
NumPy array in its input's order of axes, or else `out`. For views, use the array's own methods.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import DTypeLike

from sluice import _core
from sluice._functions import Binary, Reduction, Unary, in_one_type
from sluice._types import Array, Input, Placement

__all__ = [
    "abs", "acos", "acosh", "add", "and_", "argmax", "argmin", "asin", "asinh", "atan", "atanh",
    "cast", "ceil", "clip", "conv", "copy", "cos", "cosh", "div", "equal", "erf", "exp", "expm1",
    "floor", "fmod", "gather", "gelu", "greater", "greater_or_equal", "isinf", "isnan", "less",
    "less_or_equal", "log", "log1p", "log_softmax", "matmul", "max", "maximum", "mean", "min",
    "minimum", "mod", "mul", "neg", "not_", "not_equal", "or_", "pow", "product", "reciprocal",
    "relu", "round", "shift_left", "shift_right", "sigmoid", "sign", "sin", "sinh", "softmax",
    "softplus", "sqrt", "sub", "sum", "tan", "tanh", "where", "xor",
]  # fmt: skip

neg = Unary("Neg")
abs = Unary("Abs")
sign = Unary("Sign")
floor = Unary("Floor")
ceil = Unary("Ceil")
round = Unary("Round")
sqrt = Unary("Sqrt")
reciprocal = Unary("Reciprocal")
not_ = Unary("Not")
isnan = Unary("IsNaN")
isinf = Unary("IsInf")
exp = Unary("Exp")
expm1 = Unary("Expm1")
log = Unary("Log")
log1p = Unary("Log1p")
sin = Unary("Sin")
cos = Unary("Cos")
tan = Unary("Tan")
asin = Unary("Asin")
acos = Unary("Acos")
atan = Unary("Atan")
sinh = Unary("Sinh")
cosh = Unary("Cosh")
tanh = Unary("Tanh")
asinh = Unary("Asinh")
acosh = Unary("Acosh")
atanh = Unary("Atanh")
erf = Unary("Erf")
relu = Unary("Relu")
sigmoid = Unary("Sigmoid")
gelu = Unary("Gelu")
softplus = Unary("Softplus")

add = Binary("Add")
sub = Binary("Sub")
mul = Binary("Mul")
div = Binary("Div")
mod = Binary("Mod")
fmod = Binary("Fmod")
pow = Binary("Pow")
minimum = Binary("Min")
maximum = Binary("Max")
equal = Binary("Equal")
not_equal = Binary("NotEqual")
less = Binary("Less")
less_or_equal = Binary("LessOrEqual")
greater = Binary("Greater")
greater_or_equal = Binary("GreaterOrEqual")
and_ = Binary("And")
or_ = Binary("Or")
xor = Binary("Xor")
shift_left = Binary("ShiftLeft")
shift_right = Binary("ShiftRight")

sum = Reduction("Sum")
mean = Reduction("Mean")
product = Reduction("Product")
min = Reduction("Min")
max = Reduction("Max")
argmin = Reduction("ArgMin")
argmax = Reduction("ArgMax")


def where(condition: Input, a: Input, b: Input, /, *, out: Array | None = None) -> Array:
    return _core.apply("Where", (condition, *in_one_type(a, b)), out)


def clip(x: Input, low: Input, high: Input, /, *, out: Array | None = None) -> Array:
    return _core.apply("Clip", in_one_type(x, low, high), out)


def copy(x: Input, /, *, out: Array | None = None) -> Array:
    """Broadcasts `x` to `out`, if that is given."""
    return _core.cast(x, None, out)


def cast(x: Input, dtype: DTypeLike, /, *, out: Array | None = None) -> Array:
    """Floats become integers by truncation, saturating, with NaN as 0. Integers wrap around."""
    # NumPy knows this name only once ml_dtypes is imported.
    name = "bfloat16" if isinstance(dtype, str) and dtype == "bfloat16" else np.dtype(dtype).name
    return _core.cast(x, name, out)


def gather(x: Input, indices: Input, /, axis: int = 0, *, out: Array | None = None) -> Array:
    """The slices along `axis` that `indices` name, as numpy.take()."""
    return _core.gather(x, indices, axis, out)


def matmul(
    a: Input,
    b: Input,
    /,
    *,
    onednn: bool | None = None,
    placement: Placement = "auto",
    out: Array | None = None,
) -> Array:
    return _core.matmul(a, b, onednn, placement, out)


def softmax(
    x: Input,
    /,
    axis: int = -1,
    *,
    onednn: bool | None = None,
    placement: Placement = "auto",
    out: Array | None = None,
) -> Array:
    return _core.softmax(x, axis, onednn, placement, out)


def log_softmax(
    x: Input,
    /,
    axis: int = -1,
    *,
    onednn: bool | None = None,
    placement: Placement = "auto",
    out: Array | None = None,
) -> Array:
    return _core.log_softmax(x, axis, onednn, placement, out)


def conv(
    x: Input,
    weights: Input,
    bias: Input | None = None,
    *,
    strides: Sequence[int] = (),
    pads: Sequence[int] = (),
    dilations: Sequence[int] = (),
    groups: int = 1,
    onednn: bool | None = None,
    placement: Placement = "auto",
    out: Array | None = None,
) -> Array:
    """As ONNX's Conv: `pads` has those before each spatial axis, then those after."""
    return _core.conv(x, weights, bias, strides, pads, dilations, groups, onednn, placement, out)
