"""The ops of com.microsoft that ONNX Runtime's optimisers and quantisers write."""

import math
import re
from statistics import NormalDist

import numpy as np
import onnx
import onnx.parser
import pytest
import sluice
from onnx.reference import ReferenceEvaluator


@pytest.fixture
def random():
    return np.random.default_rng(0)


@pytest.fixture
def normal(random):
    return lambda *shape: random.standard_normal(shape, np.float32)


def model(nodes, feeds, weights):
    """From nodes in ONNX's text syntax, with ms for the domain. The outputs are y, y1 and so on."""
    graph = onnx.parser.parse_graph(f"g () => () {{ {nodes.replace('ms.', 'com.microsoft.')} }}")
    for name, x in feeds.items():
        dtype = onnx.helper.np_dtype_to_tensor_dtype(x.dtype)
        graph.input.append(onnx.helper.make_tensor_value_info(name, dtype, x.shape))
    for name, x in weights.items():
        graph.initializer.append(onnx.numpy_helper.from_array(np.asarray(x), name))
    made = sorted(name for node in graph.node for name in node.output if re.match(r"y\d?$", name))
    graph.output.extend(map(onnx.helper.make_empty_tensor_value_info, made))
    opsets = [onnx.helper.make_opsetid("", 21), onnx.helper.make_opsetid("com.microsoft", 1)]
    return onnx.helper.make_model(graph, opset_imports=opsets, ir_version=10)


def session(nodes, feeds, weights):
    return sluice.Session(model(nodes, feeds, weights).SerializeToString(), threads=1)


def run(nodes, feeds, weights):
    return session(nodes, feeds, weights).run(None, feeds)


def kernels(nodes, feeds, weights):
    steps = session(nodes, feeds, weights).explain(feeds)
    return [(step.backend, step.kernel, step.precision) for step in steps]


def assert_close(actual, expected, tolerance=2e-5):
    assert actual.shape == expected.shape
    np.testing.assert_allclose(actual, expected, rtol=0, atol=tolerance * np.abs(expected).max())


def assert_runs_as(nodes, original, feeds, weights, steps=None, tolerance=2e-5):
    """It has the original's kernels, and the answer that ONNX's reference code gives for that."""
    (expected,) = ReferenceEvaluator(model(original, feeds, weights)).run(None, feeds)
    (actual,) = run(nodes, feeds, weights)
    assert actual.dtype == expected.dtype
    assert_close(actual, expected, tolerance)
    ran = kernels(nodes, feeds, weights)
    assert ran == kernels(original, feeds, weights)
    if steps is not None:
        assert sum(kernel != "copy" for _, kernel, _ in ran) == steps
    return ran


DENSE = "p = MatMul(x, w) s = Add(p, b)"


@pytest.mark.parametrize(
    ("nodes", "original", "steps"),
    [
        (f"{DENSE} y = ms.Gelu(s)", f"{DENSE} y = Gelu(s)", 1),
        ("p = MatMul(x, w) y = ms.BiasGelu(p, b)", f"{DENSE} y = Gelu(s)", 1),
        (
            "p = MatMul(x, w) y = ms.FastGelu(p, b)",
            f'{DENSE} y = Gelu<approximate = "tanh">(s)',
            1,
        ),
        ("y = ms.FastGelu(x)", 'y = Gelu<approximate = "tanh">(x)', 1),
        (f"{DENSE} y = ms.QuickGelu<alpha = 1.0>(s)", f"{DENSE} g = Sigmoid(s) y = Mul(s, g)", 1),
        ("y = ms.QuickGelu(x)", "s = Mul(x, slope) g = Sigmoid(s) y = Mul(x, g)", 1),
        (
            "p = MatMul(x, w) y = ms.SkipLayerNormalization<epsilon = 1e-5>(p, x, b, b, b)",
            f"{DENSE} r = Add(s, x) y = LayerNormalization(r, b, b)",
            2,
        ),
    ],
)
def test_what_follows_a_product_is_fused_as_in_the_original(normal, nodes, original, steps):
    weights = {"w": normal(48, 48) / 4, "b": normal(48), "slope": np.float32(1.702)}
    assert_runs_as(nodes, original, {"x": normal(2, 20, 48)}, weights, steps)


CONV_ACTIVATIONS = {
    '""': "Identity(p)",
    '"Relu"': "Relu(p)",
    '"Clip", activation_params = [-1.0, 2.0]': "Clip(p, low, high)",
    '"Sigmoid"': "Sigmoid(p)",
    '"Tanh"': "Tanh(p)",
    '"LeakyRelu", activation_params = [0.3]': "LeakyRelu<alpha = 0.3>(p)",
    '"HardSigmoid", activation_params = [0.1, 0.4]': "HardSigmoid<alpha = 0.1, beta = 0.4>(p)",
    '"HardSwish"': "HardSwish(p)",
}


@pytest.mark.parametrize("has_residual", [False, True])
@pytest.mark.parametrize("activation", CONV_ACTIVATIONS)
def test_fused_conv(normal, activation, has_residual):
    feeds = {"x": normal(1, 8, 9, 9), "z": normal(1, 16, 5, 5)}
    weights = {"w": normal(16, 8, 3, 3) / 8, "b": normal(16)}
    weights |= {"low": np.float32(-1), "high": np.float32(2)}
    window = "pads = [1, 1, 1, 1], strides = [2, 2]"
    conv = f"Conv<{window}>(x, w, b)"
    product = f"c = {conv} p = Add(c, z)" if has_residual else f"p = {conv}"
    assert_runs_as(
        f"y = ms.FusedConv<{window}, activation = {activation}>(x, w, b{', z' * has_residual})",
        f"{product} y = {CONV_ACTIVATIONS[activation]}",
        feeds,
        weights,
        steps=1 if activation.startswith(('"Relu', '"Clip')) else None,
    )


@pytest.mark.parametrize(
    ("op", "attributes"),
    [
        *((op, []) for op in ["Relu", "Sigmoid", "Softplus", "Softsign", "Tanh"]),
        *((op, ["alpha = 0.7"]) for op in ["Elu", "LeakyRelu", "ThresholdedRelu"]),
        ("HardSigmoid", ["alpha = 0.1", "beta = 0.4"]),
        ("Selu", ["alpha = 1.5", "gamma = 0.9"]),
    ],
)
def test_fused_gemm(normal, op, attributes):
    own = "".join(f", activation_{each}" for each in attributes)
    given = f"<{', '.join(attributes)}>" if attributes else ""
    assert_runs_as(
        f'y = ms.FusedGemm<transB = 1, beta = 0.5, activation = "{op}"{own}>(x, w, b)',
        f"p = Gemm<transB = 1, beta = 0.5>(x, w, b) y = {op}{given}(p)",
        {"x": normal(5, 32)},
        {"w": normal(24, 32) / 4, "b": normal(24)},
        steps=1 if op == "Relu" else 2,
    )


@pytest.mark.parametrize("seed", range(30))
def test_fused_matmul_takes_the_axes_in_any_order(seed):
    random = np.random.default_rng(seed)
    *batch, rows, depth, columns = random.integers(1, 6, random.integers(4, 6))
    a, b = (
        random.standard_normal((*batch, *matrix), np.float32)
        for matrix in [(rows, depth), (depth, columns)]
    )
    feeds, attributes = {}, "alpha = 0.25"
    for side, x in {"A": a, "B": b}.items():
        transposed, batch_inside = random.integers(0, 2, 2)
        x = x.swapaxes(-1, -2) if transposed else x
        feeds[side] = np.moveaxis(x, -2, 0) if batch_inside else x
        attributes += f", trans{side} = {transposed}, transBatch{side} = {batch_inside}"
    assert_close(run(f"y = ms.FusedMatMul<{attributes}>(A, B)", feeds, {})[0], a @ b / 4)


@pytest.mark.parametrize("op", ["FusedMatMul", "TransposeMatMul"])
def test_scaled_scores_reach_the_attention_kernel(normal, op):
    feeds = {name: normal(1, 4, 64, 16) for name in "qkv"} | {"mask": normal(1, 1, 1, 64)}
    rest = "m = Add(s, mask) p = Softmax(m) y = MatMul(p, v)"
    assert_runs_as(
        f"s = ms.{op}<alpha = 0.25, transB = 1>(q, k) {rest}",
        f"t = Transpose<perm = [0, 1, 3, 2]>(k) u = MatMul(q, t) s = Mul(u, scale) {rest}",
        feeds,
        {"scale": np.float32(0.25)},
        steps=1,
    )


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_cdist(normal, dtype):
    a, b = normal(7, 5).astype(dtype), normal(9, 5).astype(dtype)
    squares = ((a[:, None] - b) ** 2).sum(-1)
    nodes = 'y = ms.CDist(a, b) y1 = ms.CDist<metric = "euclidean">(a, b)'
    for actual, expected in zip(
        run(nodes, {"a": a}, {"b": b}), [squares, squares**0.5], strict=True
    ):
        assert actual.dtype == dtype
        assert_close(actual, expected)


def test_the_distance_of_a_row_from_itself_is_not_nan(normal):
    (distances,) = run('y = ms.CDist<metric = "euclidean">(a, a)', {"a": normal(99, 7)}, {})
    assert distances.diagonal().max() < 1e-2


def layer_norm(x, gamma, beta):
    centred = x - x.mean(-1, keepdims=True)
    return centred / np.sqrt(centred.var(-1, keepdims=True) + 0.1) * gamma + beta


TABLES = {"words": (11, 24), "places": (6, 24), "kinds": (2, 24), "gamma": (24,), "beta": (24,)}


@pytest.fixture
def tokens(random):
    limits = {"ids": 11, "segments": 2, "mask": 2}
    return {name: random.integers(0, limit, (3, 5), np.int32) for name, limit in limits.items()}


@pytest.mark.parametrize(("dtype", "tolerance"), [(np.float32, 2e-5), (np.float16, 1e-3)])
def test_embed_layer_norm(normal, tokens, dtype, tolerance):
    weights = {name: normal(*shape).astype(dtype) for name, shape in TABLES.items()}
    words, places, kinds, gamma, beta = (x.astype(np.float64) for x in weights.values())
    nodes = """y, y1, y2 = ms.EmbedLayerNormalization<epsilon = 0.1>
        (ids, segments, words, places, kinds, gamma, beta, mask)"""
    y, counts, total = run(nodes, tokens, weights)
    expected = words[tokens["ids"]] + places[:5] + kinds[tokens["segments"]]
    assert (y.dtype, counts.dtype, total.dtype) == (dtype, np.int32, dtype)
    assert_close(total, expected, tolerance)
    assert_close(y, layer_norm(expected, gamma, beta), tolerance)
    assert counts.tolist() == tokens["mask"].sum(1).tolist()


@pytest.mark.parametrize("rows", [1, 3])
def test_embed_layer_norm_with_positions_alone(random, normal, tokens, rows):
    weights = {name: normal(*shape) for name, shape in TABLES.items()}
    words, places, _, gamma, beta = weights.values()
    at = random.integers(0, 6, (rows, 5), np.int32)
    nodes = """y, y1 = ms.EmbedLayerNormalization<epsilon = 0.1>
        (ids, "", words, places, "", gamma, beta, "", at)"""
    y, counts = run(nodes, tokens | {"at": at}, weights)
    assert_close(y, layer_norm(words[tokens["ids"]] + places[at], gamma, beta))
    assert counts.tolist() == [0, 0, 0]


@pytest.mark.parametrize("dtype", [np.uint8, np.int8])
def test_quantised_embed_layer_norm(random, tokens, dtype):
    weights, real = {}, []
    for name, shape in TABLES.items():
        codes, zero = (random.integers(0, 256, each).astype(dtype) for each in (shape, ()))
        scale = np.float32(random.uniform(0.01, 0.02))
        weights |= {name: codes, f"{name}_scale": scale, f"{name}_zero": zero}
        real.append((codes.astype(np.float64) - zero) * scale)
    words, places, kinds, gamma, beta = real
    stored, scales, zeros = (", ".join(n + end for n in TABLES) for end in ["", "_scale", "_zero"])
    nodes = f"""y, y1 = ms.QEmbedLayerNormalization<epsilon = 0.1>
        (ids, segments, {stored}, mask, {scales}, {zeros})"""
    y, counts = run(nodes, tokens, weights)
    total = words[tokens["ids"]] + places[:5] + kinds[tokens["segments"]]
    assert_close(y, layer_norm(total, gamma, beta))
    assert counts.tolist() == tokens["mask"].sum(1).tolist()


@pytest.mark.parametrize("columns", [(), (96,)])
def test_quantised_attention(random, normal, columns):
    feeds = {"x": random.integers(0, 256, (2, 40, 24), np.uint8), "past": normal(2, 2, 2, 3, 16)}
    feeds["ends"] = np.array([43, 20], np.int32)
    w, w_zero = (random.integers(-99, 99, each).astype(np.int8) for each in [(24, 96), columns])
    w_scale = random.uniform(0.001, 0.002, columns).astype(np.float32)
    weights = {"w": w, "w_scale": w_scale, "w_zero": w_zero, "b": normal(96)}
    weights |= {"x_scale": np.float32(0.02), "x_zero": np.uint8(120)}
    nodes = """y, y1 = ms.QAttention<num_heads = 2, unidirectional = 1>
        (x, w, b, x_scale, w_scale, ends, x_zero, w_zero, past)"""
    y, present = run(nodes, feeds, weights)

    projected = (feeds["x"] - 120.0) * 0.02 @ ((w.astype(float) - w_zero) * w_scale) + weights["b"]
    heads = projected.reshape(2, 40, 3, 2, 16).transpose(2, 0, 3, 1, 4)
    cache = np.concatenate([feeds["past"], heads[1:]], axis=3)
    key = np.arange(43)
    visible = (key <= np.arange(3, 43)[:, None]) & (key < feeds["ends"].reshape(2, 1, 1, 1))
    powers = np.exp(heads[0] @ cache[0].swapaxes(-1, -2) / 4) * visible
    expected = powers / powers.sum(-1, keepdims=True) @ cache[1]
    assert_close(present, cache)
    assert_close(y, expected.swapaxes(1, 2).reshape(2, 40, 32))
    ran = kernels(nodes, feeds, weights)
    assert sum("int8" in precision for _, _, precision in ran) == 1
    assert sum("attention" in kernel.lower() for _, kernel, _ in ran) == 1


def levels_of_fp4():
    """A sign, two bits of exponent and one of fraction, as shares of the largest."""
    sizes = np.array([0, 1 / 16, 8, 12, 4, 6, 2, 3]) / 12
    return np.concatenate([sizes, -sizes])


def levels_of_nf4():
    """Even quantiles of the normal distribution, on either side of 0, as QLoRA defines them."""
    last = 1 - (1 / 30 + 1 / 32) / 2
    shares = [*np.linspace(1 - last, 0.5, 8), *np.linspace(0.5, last, 9)[1:]]
    return np.array([NormalDist().inv_cdf(share) for share in shares]) / NormalDist().inv_cdf(last)


@pytest.mark.parametrize("seed", range(16))
def test_matmul_bnb4(seed):
    random = np.random.default_rng(seed)
    kind, transposed, is_constant = seed & 1, seed >> 1 & 1, seed >> 2 & 1
    (columns, depth), block = random.integers(1, 40, 2), 16 << random.integers(0, 8)
    count = columns * depth
    codes = random.integers(0, 256, math.ceil(count / 2), np.uint8)
    scales = random.uniform(1, 2, math.ceil(count / block)).astype(np.float32)
    levels = [levels_of_fp4, levels_of_nf4][kind]()[np.stack([codes >> 4, codes & 15], 1)]
    w = (levels.ravel()[:count] * scales.repeat(block)[:count]).reshape(columns, depth)
    w = w.T if transposed else w
    feeds = {"x": random.standard_normal((2, 3, len(w)), np.float32)}
    stored = {"codes": codes, "scales": scales}
    nodes = f"""y = ms.MatMulBnb4<K = {depth}, N = {columns}, block_size = {block},
        quant_type = {kind}, transB = {transposed}>(x, codes, scales)"""
    if is_constant:
        assert_runs_as(nodes, "y = MatMul(x, w)", feeds, stored | {"w": w.astype(np.float32)}, 1)
    else:
        assert_close(run(nodes, feeds | stored, {})[0], feeds["x"] @ w)


@pytest.mark.parametrize("dtype", [np.uint8, np.int8, np.uint16, np.int16])
def test_conversions_along_an_axis(normal, dtype):
    x, scale, zero = normal(3, 4), np.float32([1e-4, 0.01, 0.1]), np.array([0, 7, 99], dtype)
    nodes = """y = ms.QuantizeLinear<axis = 0>(x, scale, zero)
        y1 = ms.DequantizeLinear<axis = 0>(y, scale, zero)"""
    codes, real = run(nodes, {"x": x}, {"scale": scale, "zero": zero})
    limits = np.iinfo(dtype)
    expected = (np.rint(x.T / scale) + zero).clip(limits.min, limits.max)
    np.testing.assert_array_equal(codes, expected.T.astype(dtype), strict=True)
    assert_close(real, ((expected - zero) * scale).T)


@pytest.fixture
def layer(random, normal):
    """The weights of a quantised layer, from 16 channels to 32."""
    weights = {"w": random.integers(-127, 128, (32, 16, 1, 1), np.int8), "b": normal(32)}
    weights |= {"w_scale": np.float32(0.004), "w_zero": np.int8(0)}
    return weights | {"scale": np.float32(0.05), "zero": np.uint8(120)}


def qdq(product, domain=""):
    return f"""r = {domain}DequantizeLinear(x, scale, zero)
        v = {domain}DequantizeLinear(w, w_scale, w_zero)
        {product}
        y = {domain}QuantizeLinear(p, scale, zero)"""


ONE_STEP = 1.01 / 255


def assert_stays_in_bytes(nodes, original, feeds, weights):
    ran = assert_runs_as(nodes, original, feeds, weights, steps=1, tolerance=ONE_STEP)
    assert all("int8" in precision for _, _, precision in ran)


def test_a_fused_conv_of_dequantised_operands_stays_in_bytes(random, layer):
    assert_stays_in_bytes(
        qdq('p = ms.FusedConv<activation = "Relu">(r, v, b)'),
        qdq("c = Conv(r, v, b) p = Relu(c)"),
        {"x": random.integers(0, 256, (1, 16, 8, 8), np.uint8)},
        layer,
    )


def test_a_fused_gemm_of_dequantised_operands_stays_in_bytes(random, layer):
    assert_stays_in_bytes(
        qdq('p = ms.FusedGemm<activation = "Relu", transB = 1>(r, v, b)'),
        qdq("c = Gemm<transB = 1>(r, v, b) p = Relu(c)"),
        {"x": random.integers(0, 256, (64, 16), np.uint8)},
        layer | {"w": layer["w"].reshape(32, 16)},
    )


def test_a_conv_between_the_vendors_conversions_stays_in_bytes(random, layer):
    conv = "p = Conv(r, v, b)"
    feeds = {"x": random.integers(0, 256, (1, 16, 8, 8), np.uint8)}
    assert_stays_in_bytes(qdq(conv, "ms."), qdq(conv), feeds, layer)


def test_a_pool_between_the_vendors_conversions_stays_in_bytes(random, layer):
    pool = "p = MaxPool<kernel_shape = [2, 2]>(r)"
    feeds = {"x": random.integers(0, 256, (1, 16, 8, 8), np.uint8)}
    assert_stays_in_bytes(qdq(pool, "ms."), qdq(pool), feeds, layer)


# The reference pool pads with NaN, though by nothing.
@pytest.mark.filterwarnings("ignore:invalid value encountered in cast")
def test_channels_last_needs_no_copy(random, layer):
    operands = "scale, zero, w, w_scale, w_zero, scale, zero"
    ran = assert_runs_as(
        f"""c = ms.QLinearConv<channels_last = 1>(x, {operands})
            y = ms.NhwcMaxPool<kernel_shape = [2, 2]>(c)""",
        f"""t = Transpose<perm = [0, 3, 1, 2]>(x)
            c = QLinearConv(t, {operands})
            p = MaxPool<kernel_shape = [2, 2]>(c)
            y = Transpose<perm = [0, 2, 3, 1]>(p)""",
        {"x": random.integers(0, 256, (1, 8, 8, 16), np.uint8)},
        layer,
        tolerance=ONE_STEP,
    )
    assert len(ran) == 2


def test_a_quantised_chain_keeps_its_table(random, layer):
    """As a whole it reads two tensors, and so is no table. Its first half is one."""
    operands = "scale, zero, scale, zero"
    nodes = f"""gate = ms.QLinearSigmoid(x, {operands})
        y = ms.QLinearMul(gate, scale, zero, other, {operands})"""
    feeds = {name: random.integers(0, 256, 4096, np.uint8) for name in ["x", "other"]}

    def rounded(real):
        return (np.rint(real / 0.05) + 120).clip(0, 255)

    def real(codes):
        return (codes - 120.0) * 0.05

    gate = rounded(1 / (1 + np.exp(-real(feeds["x"]))))
    expected = rounded(real(gate) * real(feeds["other"]))
    assert np.abs(run(nodes, feeds, layer)[0] - expected).max() <= 1
    ran = [kernel for _, kernel, _ in kernels(nodes, feeds, layer)]
    assert ran == ["table of bytes", "elementwise"]


def bnb4(depth=4, columns=4, block=16, kind=1):
    sizes = f"K = {depth}, N = {columns}, block_size = {block}"
    return f"MatMulBnb4<{sizes}, quant_type = {kind}>(f4x4, u8, f1)"


# An operand's name gives its type and shape.
@pytest.mark.parametrize(
    ("node", "message"),
    [
        ("BiasGelu(f2x4, f3)", r"B .*\[3\]"),
        ("FastGelu(f, f1)", "X .*rank"),
        ("FusedMatMul<transBatchA = 1>(f4x4, f4x4)", "A .*rank"),
        ("FusedMatMul<transB = 1>(f2x4, f4x3)", "cannot multiply"),
        ('FusedConv<activation = "Loop">(f1x1x4, f1x1x2)', "'activation' is 'Loop'"),
        ('FusedConv<activation = "Clip">(f1x1x4, f1x1x2)', "has 0 values: expected 2"),
        ('FusedConv(f1x1x4, f1x1x2, "", f1x1x4)', r"Z .*\[1, ?1, ?4\]"),
        ('FusedGemm<activation = "Clip">(f2x4, f4x3)', "'activation' is 'Clip'"),
        ('FusedGemm<activation = "Relu", activation_beta = 1.0>(f2x4, f4x3)', "'beta' is unknown"),
        ('CDist<metric = "cosine">(f2x4, f3x4)', "'metric' is 'cosine'"),
        ("CDist(f2x4, f3x5)", r"B .*\[3, ?5\]"),
        ('EmbedLayerNormalization(i1x3, "", f5x4, f2x4, "", f4, f4)', "3 tokens, but"),
        ('EmbedLayerNormalization(i1x3, "", f1x4, f3x4, "", f4, f4)', "out of range"),
        ('EmbedLayerNormalization(i1x3, "", f5x4, f3x1, "", f4, f4)', "position_embedding"),
        ('EmbedLayerNormalization(i1x3, i1x3, f5x4, f3x4, "", f4, f4)', "given together"),
        ('EmbedLayerNormalization(i1x3, "", f5x4, f3x4, "", f4, f4, i1x2)', "mask"),
        (
            'QEmbedLayerNormalization(i1x3, i1x3, u5x4, u3x4, u2x4, u4, u4, "", '
            'f, f, "", f, f, u, u, u, u, u)',
            "segment_embedding_scale",
        ),
        ("QAttention<num_heads = 0>(u1x3x4, u4x12, f12, f, f)", "heads"),
        ("QAttention<num_heads = 2>(u1x3x4, u4x13, f13, f, f)", "do not divide"),
        ("QAttention<num_heads = 2>(u1x3x4, u4x12, f12, f, f4)", "weight_scale"),
        ("QAttention<num_heads = 2, do_rotary = 1>(u1x3x4, u4x12, f12, f, f)", "do_rotary"),
        (bnb4(kind=2), "quant_type is 2"),
        (bnb4(block=0), "block_size is 0"),
        (bnb4(columns=5), r"B .*\[8\]"),
        (bnb4(depth=-4, columns=-4), "-4"),
        (bnb4(depth=2**40, columns=2**40), "large"),
        ("QLinearConv<channels_last = 1>(u4, f, u, u1x1x1, f, u, f, u)", "x .*rank"),
        ("NhwcMaxPool<kernel_shape = [2]>(u1x4x4x2)", "kernel"),
    ],
)
def test_a_bad_node_is_named(node, message):
    dtypes = {"f": np.float32, "i": np.int32, "u": np.uint8}
    feeds = {
        name: np.ones([int(size) for size in re.findall(r"\d+", name)], dtypes[name[0]])
        for name in re.findall(r"\b[fiu][\dx]*\b", node)
    }
    with pytest.raises((ValueError, NotImplementedError), match=rf"node 'y'.*{message}"):
        run(f"y = ms.{node}", feeds, {})
