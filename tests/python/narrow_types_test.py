"""The types of 8 bits and fewer, and packed codes, against ml_dtypes and ONNX's evaluator."""

import ml_dtypes
import numpy as np
import onnx
import pytest
import sluice
from onnx import helper, numpy_helper
from onnx.reference import ReferenceEvaluator
from onnx.reference.ops.op_dequantize_packed import GGUF_BLOCK_SIZES, GGUF_FORMATS

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")


def dtypes(names):
    return [np.dtype(getattr(ml_dtypes, name)) for name in names.split()]


FLOAT8S = dtypes("float8_e4m3fn float8_e4m3fnuz float8_e5m2 float8_e5m2fnuz")
FLOATS = FLOAT8S + dtypes("float6_e2m3fn float6_e3m2fn float4_e2m1fn")
INTEGERS = dtypes("int4 uint4 int2 uint2")
INT4 = INTEGERS[0]
E8M0, BFLOAT16 = dtypes("float8_e8m0fnu bfloat16")
NARROW = [*FLOATS, E8M0, *INTEGERS]


def code(dtype):
    return helper.np_dtype_to_tensor_dtype(np.dtype(dtype))


def every(dtype):
    bits = (ml_dtypes.iinfo if dtype in INTEGERS else ml_dtypes.finfo)(dtype).bits
    return np.arange(2**bits, dtype=np.uint8).view(dtype)


def sample(dtype, shape, random):
    values = every(dtype)
    return random.choice(values[np.isfinite(values.astype(np.float32))], shape)


def model_of(nodes, feeds, weights=None, outputs=("y",), opset=29):
    graph = helper.make_graph(
        nodes,
        "g",
        [helper.make_tensor_value_info(name, code(x.dtype), x.shape) for name, x in feeds.items()],
        [onnx.ValueInfoProto(name=name) for name in outputs],
        [numpy_helper.from_array(x, name) for name, x in (weights or {}).items()],
    )
    opsets = [helper.make_opsetid("", opset), helper.make_opsetid("com.microsoft", 1)]
    return helper.make_model(graph, opset_imports=opsets)


def load(model):
    return sluice.Session(model.SerializeToString())


def one_node(op, operands, attributes):
    feeds = {f"x{i}": np.asarray(x) for i, x in enumerate(operands)}
    return model_of([helper.make_node(op, feeds, ["y"], **attributes)], feeds), feeds


def run(op, *operands, **attributes):
    model, feeds = one_node(op, operands, attributes)
    return load(model).run(None, feeds)[0]


def assert_same(actual, expected):
    """Any NaN is like any other, but the sign of a zero counts."""
    assert (actual.dtype, actual.shape) == (expected.dtype, expected.shape)
    actual, expected = actual.astype(np.float64), expected.astype(np.float64)
    np.testing.assert_array_equal(actual, expected)
    np.testing.assert_array_equal(
        np.signbit(actual[actual == 0]), np.signbit(expected[actual == 0])
    )


def check_model(model, feeds):
    session = load(model)
    expected = ReferenceEvaluator(model).run(None, feeds)
    for ours, theirs in zip(session.run(None, feeds), expected, strict=True):
        assert_same(ours, theirs)
    return session


def check(op, *operands, **attributes):
    check_model(*one_node(op, operands, attributes))


def finite_values(dtype):
    values = every(dtype).astype(np.float64)
    return np.unique(values[np.isfinite(values)])


def around(points):
    return np.concatenate([np.nextafter(points, -np.inf), points, np.nextafter(points, np.inf)])


@pytest.mark.parametrize("dtype", NARROW, ids=str)
def test_every_code_is_read(dtype):
    x = every(dtype)
    for target in [np.float32, np.float64, np.float16, BFLOAT16, np.bool_]:
        assert_same(run("Cast", x, to=code(target)), x.astype(np.float32).astype(target))
    if dtype in FLOAT8S:
        assert_same(run("IsNaN", x), np.isnan(x))
        assert_same(run("IsInf", x, detect_negative=0), x.astype(np.float32) == np.inf)


@pytest.mark.parametrize("saturate", [0, 1])
@pytest.mark.parametrize("dtype", FLOATS, ids=str)
def test_floats_round_to_even(dtype, saturate):
    values = finite_values(dtype).astype(np.float32)
    beyond = 2 * values[-1] - values[-2]
    steps = np.concatenate([[-beyond], values, [beyond]], dtype=np.float32)
    halves = np.arange(2**16, dtype=np.uint16)
    for x in [
        around(np.concatenate([steps, (steps[1:] + steps[:-1]) / 2])),
        np.random.default_rng(0).integers(0, 2**32, 20_000, np.uint32).view(np.float32),
        halves.view(np.float16),
        halves.view(BFLOAT16),
        np.arange(-70_000, 70_000, 7),
        *(every(other) for other in NARROW if other != dtype),
    ]:
        wide = x.astype(np.float32)
        if dtype not in FLOAT8S:
            wide = np.where(np.isnan(wide), 0, wide)
        expected = (np.clip(wide, values[0], values[-1]) if saturate else wide).astype(dtype)
        assert_same(run("Cast", x, to=code(dtype), saturate=saturate), expected)
    like = every(dtype)[:1]
    assert_same(run("CastLike", x, like, saturate=saturate), expected)


@pytest.mark.parametrize("dtype", FLOATS, ids=str)
def test_float64_is_rounded_once(dtype):
    values = finite_values(dtype)
    ties = (values[1:] + values[:-1]) / 2
    for towards, expected in [(-np.inf, values[:-1]), (np.inf, values[1:])]:
        rounded = run("Cast", np.nextafter(ties, towards), to=code(dtype))
        np.testing.assert_array_equal(rounded.astype(np.float64), expected)


@pytest.mark.parametrize("saturate", [0, 1])
@pytest.mark.parametrize("mode", ["up", "down", "nearest"])
def test_powers_of_two(mode, saturate):
    powers = finite_values(E8M0)
    attributes = {"to": code(E8M0), "round_mode": mode, "saturate": saturate}
    for real in [np.float32, np.float64]:
        x = around(np.concatenate([powers, 1.5 * powers]).astype(real))
        check("Cast", x[(x >= powers[0]) & (x <= powers[-1])], **attributes)
    large = np.int32([2**30 - 1, 2**30 + 1])
    assert_same(run("Cast", large, **attributes), run("Cast", np.float64(large), **attributes))
    # By the standard's table, from which its evaluator departs.
    outside = np.array([0, 2.0**-130, 2.0**130, np.inf, np.nan])
    codes = [0, 0, 254, 254, 255] if saturate else [255] * 5
    assert run("Cast", outside, **attributes).view(np.uint8).tolist() == codes


@pytest.mark.parametrize("dtype", INTEGERS, ids=str)
def test_integers_round_and_wrap(dtype):
    def wrapped(whole):
        return (whole.astype(np.int8).view(np.uint8) % len(every(dtype))).view(dtype)

    quarters = np.arange(-300, 300, 0.25, np.float32)
    for x, whole in [
        (quarters, np.rint(quarters).astype(np.int64)),
        (
            np.array([2.0**52 + 3, -(2.0**52) - 3, 1e300, np.inf, np.nan]),
            np.array([3, -3, 0, 0, 0]),
        ),
        (2**62 + np.arange(-20, 20), np.arange(-20, 20)),
        *((every(other), every(other).astype(np.int8)) for other in INTEGERS),
    ]:
        assert run("Cast", x, to=code(dtype)).tobytes() == wrapped(whole).tobytes()
    for target in [np.int8, np.uint8, np.int64, np.uint32]:
        x = every(dtype)
        assert_same(run("Cast", x, to=code(target)), x.astype(np.int8).astype(target))


def test_bit_cast_needs_equal_widths():
    for source, target in [(INT4, FLOATS[-1]), (INTEGERS[2], INTEGERS[3]), (E8M0, np.int8)]:
        check("BitCast", every(source), to=code(target))
    with pytest.raises(ValueError, match="int4 and uint8 differ in size"):
        run("BitCast", every(INT4), to=code(np.uint8))


@pytest.mark.parametrize("dtype", NARROW, ids=str)
@pytest.mark.parametrize("stored", ["raw", "list", "external"])
def test_weights_are_unpacked(dtype, stored, tmp_path):
    weights = sample(dtype, (3, 8003), np.random.default_rng(1))
    model = model_of([helper.make_node("Transpose", ["y"], ["z"])], {}, {"y": weights}, "yz")
    if stored == "list":
        model.graph.initializer[0].CopyFrom(
            helper.make_tensor("y", code(dtype), weights.shape, weights)
        )
    onnx.save(model, tmp_path / "model.onnx", save_as_external_data=stored == "external")
    same, transposed = sluice.Session(tmp_path / "model.onnx").run(["y", "z"], {})
    assert_same(same, weights)
    assert_same(transposed, weights.T)


GRANULARITIES = [((), {}), ((7,), {"axis": 1}), ((3, 3, 5), {"axis": 1, "block_size": 3})]


@pytest.mark.parametrize(("shape", "attributes"), GRANULARITIES, ids=["tensor", "axis", "blocks"])
@pytest.mark.parametrize("dtype", FLOATS + INTEGERS, ids=str)
def test_quantisation(dtype, shape, attributes):
    random = np.random.default_rng(2)
    zero = sample(dtype, shape, random) if dtype in INTEGERS else np.zeros(shape, dtype)
    for real, scale_type in [(t, t) for t in (np.float32, np.float16, BFLOAT16)] + [
        (np.float32, E8M0)
    ]:
        scale = random.uniform(0.1, 2, shape).astype(scale_type)
        x = (random.normal(size=(3, 7, 5)) * finite_values(dtype)[-1] / 8).astype(real)
        x *= np.where(random.random(x.shape) < 0.3, 16, 1).astype(real)
        for saturate in [0, 1]:
            check("QuantizeLinear", x, scale, zero, saturate=saturate, **attributes)
        check("QuantizeLinear", x, scale, output_dtype=code(dtype), **attributes)
        codes = sample(dtype, x.shape, random)
        check("DequantizeLinear", codes, scale, zero, output_dtype=code(real), **attributes)


def test_floats_have_zero_points_too():
    x, scale, zero = np.float32([-2, 0, 3]), np.float32(2), np.array(1.5, FLOAT8S[0])
    codes = run("QuantizeLinear", x, scale, zero)
    assert codes.tolist() == [0.5, 1.5, 3]
    assert_same(run("DequantizeLinear", codes, scale, zero), x)


def test_a_scale_that_is_no_real_type_needs_an_output_type():
    with pytest.raises(ValueError, match="needs an output_dtype"):
        run("DequantizeLinear", every(INT4), np.array(1, E8M0))


def test_one_zero_point_serves_weights_and_activations():
    random = np.random.default_rng(3)
    nodes = [
        helper.make_node("QuantizeLinear", ["x", "scale", "zero"], ["codes"]),
        helper.make_node("DequantizeLinear", ["codes", "scale", "zero"], ["a"]),
        helper.make_node("DequantizeLinear", ["w", "scale", "zero"], ["b"]),
        helper.make_node("MatMul", ["a", "b"], ["y"]),
    ]
    weights = {"w": sample(INT4, (9, 5), random), "scale": np.array(0.25, np.float32)}
    weights["zero"] = np.array(-3, INT4)
    feeds = {"x": random.normal(size=(4, 9)).astype(np.float32)}
    check_model(model_of(nodes, feeds, weights, ["y", "codes"]), feeds)


@pytest.mark.parametrize("dtype", [FLOAT8S[0], INT4], ids=str)
@pytest.mark.parametrize(
    ("op", "shape"), [("MatMul", (4, 4)), ("Gemm", (4, 4)), ("Conv", (4, 4, 2))]
)
def test_products_of_activations_with_no_zero_point(op, shape, dtype):
    nodes = [
        helper.make_node("DequantizeLinear", ["x", "scale"], ["a"]),
        helper.make_node(op, ["a", "a"], ["y"]),
    ]
    feeds = {"x": np.random.default_rng(8).integers(-7, 8, shape).astype(dtype)}
    check_model(model_of(nodes, feeds, {"scale": np.array(0.5, np.float32)}), feeds)


@pytest.mark.parametrize("dtype", FLOAT8S, ids=str)
def test_qlinear_matmul_of_floats(dtype):
    a, b = np.random.default_rng(9).integers(-7, 8, (2, 5, 5)).astype(np.float32)
    half, zero = np.float32(0.5), np.zeros((), dtype)
    y = run("QLinearMatMul", a.astype(dtype), half, zero, b.astype(dtype), half, zero, half, zero)
    assert_same(y, (a @ b / 2).astype(dtype))


@pytest.mark.parametrize("dtype", [*INTEGERS, FLOATS[-1]], ids=str)
def test_integer_weights_in_blocks_stay_packed(dtype):
    random = np.random.default_rng(4)
    nodes = [
        helper.make_node("DequantizeLinear", ["w", "scale", "zero"], ["b"], axis=0, block_size=32),
        helper.make_node("MatMul", ["x", "b"], ["y"]),
    ]
    weights = {
        "w": sample(dtype, (96, 40), random),
        "scale": 2 ** random.integers(-2, 2, (3, 40)).astype(np.float32),
        "zero": sample(dtype, (3, 40), random) if dtype in INTEGERS else np.zeros((3, 40), dtype),
    }
    feeds = {"x": random.integers(-9, 9, (2, 96)).astype(np.float32)}  # So the sums are exact.
    session = check_model(model_of(nodes, feeds, weights), feeds)
    kernels = [step.kernel for step in session.explain(feeds)]
    assert ("matmul by blocks" in kernels) == (dtype in INTEGERS)


def test_padding_scales_adds_the_least():
    model, feeds = one_node("Pad", [np.ones(1, E8M0), np.array([1, 0])], {})
    assert load(model).run(None, feeds)[0].astype(np.float64).tolist() == [2.0**-127, 1]


@pytest.mark.parametrize("reduction", ["sum", "max", "mean", "argmax"])
def test_eager_reductions_refuse_them(reduction):
    with pytest.raises(ValueError, match="a reduction does not take float8e4m3fn"):
        getattr(sluice.eager, reduction)(np.ones(2, FLOAT8S[0]))


@pytest.mark.parametrize("fed", [[], ["table", "zero"], ["zero"]])
@pytest.mark.parametrize("columns", [32, 21])
@pytest.mark.parametrize("dtype", INTEGERS[:2], ids=str)
def test_a_table_of_nibbles_is_gathered_from_and_given_out(dtype, columns, fed):
    random = np.random.default_rng(7)
    table, zero = sample(dtype, (5, columns), random), sample(dtype, (5, 2), random)
    scale = random.random((5, 2), np.float32)
    weights = {"table": table, "scale": scale, "zero": zero}
    feeds = {"rows": np.array([4, 0, 2])} | {name: weights.pop(name) for name in fed}
    inputs = ["table", "rows", "scale", "zero"]
    node = helper.make_node(
        "GatherBlockQuantized", inputs, ["y"], domain="com.microsoft", block_size=16
    )
    y, same = load(model_of([node], feeds, weights, ["y", "table"])).run(None, feeds)
    block = np.arange(columns) // 16
    real = (table.astype(np.float32) - zero.astype(np.float32)[:, block]) * scale[:, block]
    assert_same(y, real[feeds["rows"]])
    assert_same(same, table)


PACKINGS = [{"bits": bits} for bits in range(1, 9)] + [
    {"radix": radix, "group_size": group}
    for radix, group in [(3, 5), (3, 39), (2, 62), (5, 1), (10, 3), (256, 7)]
]


@pytest.mark.parametrize("word", [np.uint8, np.uint32])
@pytest.mark.parametrize("packing", PACKINGS, ids=str)
def test_packing(packing, word):
    random = np.random.default_rng(5)
    radix = packing.get("radix") or 2 ** packing["bits"]
    for shape, axis in [((131,), 0), ((3, 17), -1), ((2, 41, 3), 1), ((4, 0), 0), ((4, 0), 1)]:
        codes = random.integers(0, radix, shape).astype(np.uint8)
        check("Pack", codes, axis=axis, output_type=code(word), **packing)
        words = run("Pack", codes, axis=axis, output_type=code(word), **packing)
        assert_same(run("Unpack", words, shape[axis], axis=axis, **packing), codes)


def has_codebook(name):
    return name.startswith(("gguf:iq1", "gguf:iq2", "gguf:iq3"))


@pytest.mark.parametrize("name", GGUF_FORMATS)
def test_gguf_blocks(name):
    elements, size = GGUF_BLOCK_SIZES[GGUF_FORMATS[name]]
    blocks = np.random.default_rng(6).integers(0, 256, 200 * size, np.uint8)
    attributes = {"format": name, "shape": [100, 2 * elements]}
    if has_codebook(name):
        with pytest.raises(NotImplementedError, match="needs a codebook"):
            run("DequantizePacked", blocks, **attributes)
    else:
        check("DequantizePacked", blocks, **attributes)
        check("DequantizePacked", blocks, output_dtype=code(np.float16), **attributes)


BYTES = np.uint8([250, 1])
Q4 = {"format": "gguf:q4_0"}


@pytest.mark.parametrize(
    ("op", "operands", "attributes", "message"),
    [
        ("Pack", [BYTES], {}, "either 'bits'"),
        ("Pack", [BYTES], {"bits": 8, "radix": 3, "group_size": 1}, "either 'bits'"),
        ("Pack", [BYTES], {"bits": 9}, "bits is 9"),
        ("Pack", [BYTES], {"radix": 1, "group_size": 1}, "radix is 1"),
        ("Pack", [BYTES], {"radix": 2, "group_size": 0}, "group_size is 0"),
        ("Pack", [BYTES], {"radix": 2, "group_size": 63}, "do not fit"),
        ("Pack", [BYTES], {"bits": 8, "output_type": 1}, "output_type is float32"),
        ("Pack", [BYTES], {"bits": 4}, "a code is 250"),
        ("Pack", [np.uint8(1)], {"bits": 4}, "axis"),
        ("Unpack", [BYTES, 5], {"bits": 4}, "5 codes take 3 words"),
        ("Unpack", [BYTES, -1], {"bits": 4}, "negative"),
        ("Unpack", [BYTES, 2**62], {"bits": 4}, "too large"),
        ("Unpack", [BYTES, 10], {"radix": 3, "group_size": 5}, "more than 5 digits"),
        ("DequantizePacked", [BYTES], {"format": "q4_0", "shape": [32]}, "the format is 'q4_0'"),
        ("DequantizePacked", [BYTES], Q4 | {"shape": [32, 1]}, "multiple of 32"),
        ("DequantizePacked", [BYTES], Q4 | {"shape": [2**40, 2**40]}, "too large"),
        ("DequantizePacked", [BYTES], Q4 | {"shape": [32]}, "18"),
        ("DequantizePacked", [BYTES], Q4 | {"shape": [32], "output_dtype": 2}, "is uint8"),
        ("Cast", [BYTES], {"to": code(E8M0), "round_mode": "even"}, "'round_mode' is 'even'"),
    ],
)
def test_bad_nodes_are_refused(op, operands, attributes, message):
    with pytest.raises(ValueError, match=message):
        run(op, *operands, **attributes)
