import gc
import sys
import tracemalloc
from functools import partial
from types import SimpleNamespace

import ml_dtypes
import numpy as np
import pytest
import sluice
from samples import identity
from sluice import eager

BASE = np.arange(1 << 20, dtype=np.float32).reshape(1024, 1024)
BASE.flags.writeable = False
VIEWS = {
    "dense": BASE,
    "transposed": BASE.T,
    "stepped": BASE[1::2, ::3],
    "reversed": BASE[::-1, ::-1],
    "broadcast": np.broadcast_to(BASE[0], (512, 1024)),
}

needs_dlpack_1 = pytest.mark.skipif(
    np.lib.NumpyVersion(np.__version__) < "2.1.0", reason="this NumPy exports no DLPack 1.0"
)


class OnlyDLPack:
    def __init__(self, array):
        self.__dlpack__ = array.__dlpack__


def through_a_model(array, onnx_type="float"):
    return sluice.Session(identity(onnx_type)).run(None, {"x": array})[0]


@pytest.mark.parametrize("view", VIEWS.values(), ids=VIEWS)
def test_any_strides_are_read_in_place(view):
    session = sluice.Session(identity())
    tracemalloc.start()  # It sees NumPy's allocations, and not the runtime's.
    try:
        (y,) = session.run(None, {"x": view})
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak < view.nbytes / 10
    np.testing.assert_array_equal(y, view)
    assert y.flags.writeable
    assert not np.shares_memory(y, view)


def test_dlpack_is_read_and_written_in_place():
    array = np.arange(12.0).reshape(3, 4)
    out = OnlyDLPack(array[::-1, ::2])
    assert eager.neg(OnlyDLPack(array[::-1, 1::2]), out=out) is out
    assert array[1].tolist() == [-5, 5, -7, 7]


@pytest.mark.parametrize(
    ("onnx_type", "dtype"),
    [("float", "float32"), ("double", "float64"), ("bfloat16", ml_dtypes.bfloat16)]
    + [(name, name) for name in ["float16", "bool"]]
    + [(f"{sign}int{bits}",) * 2 for sign in ["", "u"] for bits in [8, 16, 32, 64]],
)
def test_every_type_makes_the_round_trip(onnx_type, dtype):
    x = np.arange(6).astype(dtype)[::2]
    y = through_a_model(x, onnx_type)
    assert (y.dtype, y.tolist()) == (x.dtype, x.tolist())
    if onnx_type != "bfloat16":  # NumPy does not export it.
        assert through_a_model(OnlyDLPack(x), onnx_type).tolist() == x.tolist()


@pytest.mark.parametrize(
    "x",
    [
        np.float32(3),
        np.array(3, np.float32),
        np.zeros((0, 3), np.float32),
        np.arange(3, dtype=">f4"),
        np.frombuffer(b"\0" + np.arange(3, dtype=np.float32).tobytes(), np.float32, offset=1),
        np.array([(1, 2), (3, 4)], "f4, u1")["f0"],
        memoryview(np.arange(3, dtype=np.float32)),
        [np.float32(1), np.float32(2)],
    ],
    ids=["scalar", "0-d", "empty", "swapped", "unaligned", "packed", "buffer", "list"],
)
def test_odd_arrays_are_accepted(x):
    y = through_a_model(x)
    assert (y.shape, y.tolist()) == (np.shape(x), np.asarray(x).tolist())


@pytest.mark.parametrize("dtype", ["complex64", "longdouble", "object", "U1", "datetime64[s]"])
def test_other_types_are_refused(dtype):
    with pytest.raises(TypeError, match=r"'x' is ndarray of \S+: expected an array of"):
        through_a_model(np.zeros(2, dtype))


def test_other_types_are_refused_by_dlpack():
    with pytest.raises(TypeError, match=r"'x' is .*OnlyDLPack: expected an array of"):
        through_a_model(OnlyDLPack(np.zeros(2, np.complex64)))


def test_an_output_must_be_writable():
    with pytest.raises(TypeError, match=r"'out' is .*: expected a writable"):
        eager.neg(BASE, out=BASE)
    with pytest.raises(TypeError, match="'out' is list"):
        eager.neg([1], out=[0])


@needs_dlpack_1
@pytest.mark.parametrize(
    "export",
    [
        lambda array, max_version=None, copy=None: array.__dlpack__(
            max_version=max_version, copy=True
        ),
        lambda array, **keywords: array.copy().__dlpack__(**keywords),
        lambda array: array.copy().__dlpack__(),
    ],
    ids=["flagged", "silent", "unversioned"],
)
def test_an_output_that_is_exported_as_a_copy_is_refused(export):
    out = SimpleNamespace(__dlpack__=partial(export, np.ones(2)))
    with pytest.raises(TypeError, match="'out' is exported as a copy"):
        eager.neg(np.ones(2), out=out)
    assert eager.neg(out).tolist() == [-1, -1]


@needs_dlpack_1
@pytest.mark.parametrize(
    "export",
    [
        lambda array, max_version, copy=True: array.__dlpack__(max_version=max_version, copy=copy),
        lambda array, max_version: array.__dlpack__(max_version=max_version),
        lambda array: array.__dlpack__(),
    ],
    ids=["copies unless told", "has no copy keyword", "unversioned"],
)
def test_an_output_that_can_be_shared_is_written(export):
    array = np.zeros(2)
    eager.neg(np.ones(2), out=SimpleNamespace(__dlpack__=partial(export, array)))
    assert array.tolist() == [-1, -1]


def test_inputs_are_let_go_and_outputs_kept():
    x = np.arange(1000, dtype=np.float32)
    references = sys.getrefcount(x)
    y = through_a_model(x)[10:]
    with pytest.raises(ValueError, match="expected float64"):
        through_a_model(x, "double")
    gc.collect()
    assert sys.getrefcount(x) == references
    through_a_model(-x)  # Would take y's memory, if that had been freed.
    np.testing.assert_array_equal(y, x[10:])


def test_any_byte_but_zero_is_true():
    flags = np.array([0, 2, 255, 1], np.uint8).view(bool)
    assert eager.not_(flags).tolist() == [True, False, False, False]


def test_what_would_be_misread_is_refused():
    class Negated(OnlyDLPack):
        def is_neg(self):
            return True

    class Unwilling:
        def __dlpack__(self, **_):
            raise BufferError("it requires a gradient")

    with pytest.raises(TypeError, match="'x' is a negated view"):
        through_a_model(Negated(np.ones(1, np.float32)))
    with pytest.raises(TypeError, match="without a mask"):
        through_a_model(np.ma.array([1, 2], np.float32, mask=[0, 1]))
    with pytest.raises(TypeError, match="without a mask"):
        eager.neg(np.ones(2), out=np.ma.masked_all(2))
    with pytest.raises(TypeError, match="'x' cannot be shared") as raised:
        through_a_model(Unwilling())
    assert "gradient" in str(raised.value.__cause__)
