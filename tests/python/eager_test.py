import math

import numpy as np
import pytest
from sluice import eager

RANDOM = np.random.default_rng(0)
X = RANDOM.uniform(0.1, 0.9, (6, 6)).T
Y = RANDOM.uniform(-3, 3, 6)[::-1]
BITS = RANDOM.integers(0, 8, (2, 6), np.uint8)
SPECIAL = np.array([1, np.nan, np.inf])
ERF = np.vectorize(math.erf)


def as_in_numpy(names, *operands):
    return {name: (getattr(np, name), *operands) for name in names.split()}


# Each function's reference, and its operands.
CASES = {
    **as_in_numpy("sqrt reciprocal exp expm1 log log1p sin cos tan sinh cosh tanh", X),
    **as_in_numpy("sum mean min max argmin argmax", X),
    **as_in_numpy("abs sign floor ceil round copy", Y),
    **as_in_numpy("add mod fmod minimum maximum matmul", X, Y),
    **as_in_numpy("equal not_equal less greater", BITS, BITS[0]),
    **as_in_numpy("isnan isinf", SPECIAL),
    **{"a" + f: (getattr(np, "arc" + f), X) for f in ["sin", "cos", "tan", "sinh", "tanh"]},
    "acosh": (np.arccosh, X + 1),
    "and_": (np.bitwise_and, *BITS),
    "clip": (np.clip, Y, -1, 2.5),
    "div": (np.divide, X, Y),
    "erf": (ERF, Y),
    "gather": (lambda x, indices: x[indices], X, np.array([[5, 0], [-1, 2]])),
    "gelu": (lambda y: y * (1 + ERF(y / math.sqrt(2))) / 2, Y),
    "greater_or_equal": (np.greater_equal, BITS, BITS[0]),
    "less_or_equal": (np.less_equal, BITS, BITS[0]),
    "log_softmax": (lambda x: x - np.log(np.exp(x).sum(-1, keepdims=True)), X),
    "mul": (np.multiply, X, Y),
    "neg": (np.negative, Y),
    "not_": (np.logical_not, Y > 0),
    "or_": (np.bitwise_or, *BITS),
    "pow": (np.power, X, Y),
    "product": (np.prod, Y),
    "relu": (lambda y: np.maximum(y, 0), Y),
    "shift_left": (np.left_shift, *BITS),
    "shift_right": (np.right_shift, *BITS),
    "sigmoid": (lambda y: 1 / (1 + np.exp(-y)), Y),
    "softmax": (lambda x: np.exp(x) / np.exp(x).sum(-1, keepdims=True), X),
    "softplus": (lambda y: np.log1p(np.exp(y)), Y),
    "sub": (np.subtract, X, Y),
    "where": (np.where, Y > 0, X, 0),
    "xor": (np.bitwise_xor, *BITS),
}


@pytest.mark.parametrize("name", sorted(set(eager.__all__) - {"cast", "conv"}))
def test_it_agrees_with_numpy(name):
    reference, *operands = CASES[name]
    expected = np.asarray(reference(*operands))
    function = getattr(eager, name)
    result = function(*operands)
    assert (result.dtype, result.shape) == (expected.dtype, expected.shape)
    np.testing.assert_allclose(result, expected, rtol=1e-9)

    out = np.zeros_like(expected)
    assert function(*operands, out=out) is out
    np.testing.assert_allclose(out, expected, rtol=1e-9)


@pytest.mark.parametrize("axis", [0, -1, np.int64(1), (0, 1), ()])
@pytest.mark.parametrize("keepdims", [False, True])
def test_reductions_take_axes(axis, keepdims):
    result, expected = eager.max(X, axis, keepdims=keepdims), X.max(axis, keepdims=keepdims)
    assert result.tolist() == expected.tolist()


def test_gather_takes_an_axis_and_checks_its_indices():
    assert eager.gather(BITS, np.int32([4, -6]), 1).tolist() == BITS[:, [4, 0]].tolist()
    assert eager.gather(X, 2).tolist() == X[2].tolist()
    assert eager.gather(X, np.int64([])).shape == (0, 6)
    with pytest.raises(ValueError, match="index 6"):
        eager.gather(X, [0, 6])
    with pytest.raises(NotImplementedError, match="indices takes int32, int64"):
        eager.gather(X, [0.5])


@pytest.mark.parametrize("onednn", [False, True])
def test_log_softmax_keeps_what_softmax_rounds_to_zero(onednn):
    x = np.float32([[0], [-200], [1000]])
    y = eager.log_softmax(x, 0, onednn=onednn, placement="onednn")
    assert y.tolist() == [[-1000], [-1200], [0]]


@pytest.mark.parametrize("onednn", [False, True])
@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.float64, np.int32, np.int64])
def test_matmul_takes_each_type_in_each_order(onednn, dtype):
    random = np.random.default_rng(1)
    for _ in range(40):
        m, k, n = random.choice([0, 1, 3, 17, 40, 70], 3)
        a, b = (
            random.integers(-3, 4, shape).astype(dtype, order=random.choice(["C", "F"]))
            for shape in [(m, k), (k, n)]
        )
        result = eager.matmul(a, b, onednn=onednn, placement="onednn")
        np.testing.assert_array_equal(result, a @ b, strict=True)


@pytest.mark.parametrize("placement", ["auto", "onednn"])
def test_matmul_takes_vectors_batches_and_broadcast_views(placement):
    random = np.random.default_rng(2)

    def operand(*shapes):
        shape = np.array(shapes[random.integers(len(shapes))])
        order = random.permutation(len(shape))
        stored = np.where(random.random(len(shape)) < 0.1, 1, shape)[order]
        values = random.integers(-3, 4, stored).astype(np.float32).transpose(np.argsort(order))
        return np.broadcast_to(values, shape)

    for _ in range(200):
        m, k, n = random.choice([1, 2, 19, 64], 3)
        a = operand([k], [m, k], [3, m, k], [2, 1, m, k])
        b = operand([k], [k, n], [3, k, n], [2, 3, k, n])
        np.testing.assert_array_equal(eager.matmul(a, b, placement=placement), a @ b, strict=True)


def test_cast_saturates():
    assert eager.cast([-1.5, 2.9, 300, np.nan], np.uint8).tolist() == [0, 2, 255, 0]
    with pytest.raises(ValueError, match="the type is complex64"):
        eager.cast(X, np.complex64)


@pytest.mark.parametrize("onednn", [False, True])
def test_conv_takes_its_attributes(onednn):
    x = np.arange(12, dtype=np.float32).reshape(1, 2, 6)
    weights, bias = np.ones((2, 1, 2), np.float32), np.array([0, 100], np.float32)
    attributes = {"strides": [3], "pads": [1, 0], "dilations": [2], "groups": 2}
    y = eager.conv(x, weights, bias, **attributes, onednn=onednn, placement="onednn")
    assert y.tolist() == [[[1, 6], [107, 118]]]


def test_numbers_take_the_arrays_type_if_they_fit():
    assert eager.mul(0.5, np.ones(1, np.float16)).dtype == np.float16
    assert eager.add(BITS, 1).dtype == np.uint8
    assert eager.add(1, 2.5) == 3.5
    with pytest.raises(TypeError, match=r"0\.5 is no uint8"):
        eager.mul(BITS, 0.5)
    with pytest.raises(OverflowError, match="256"):
        eager.add(BITS, 256)


def test_arrays_are_never_promoted():
    with pytest.raises(ValueError, match=r"float64.*uint8"):
        eager.add(X[0], BITS)
