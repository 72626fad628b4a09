"""The nodes that shape_sweep.py varies. Every op that Sluice defines needs a row here.

A letter is an axis to vary. A shape is written "n 2*c h". Attributes compute within `quotes`.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from onnx import helper
from standard_suites import as_array


@dataclass
class Operand:
    axes: str
    make: Callable  # Takes the sizes by letter and a random generator, and gives an array.


@dataclass
class Sweep:
    node: str  # The op and its attributes, in ONNX's text syntax.
    operands: list[Operand | None]
    outputs: int = 1
    opset: int | None = None  # By default, that of the op's newest version.
    axes: str = ""  # Those that only attributes name.
    meaningless: str = ""  # Such as "h=0 w=1": where the standard gives the node no result.

    # For where ONNX's evaluator fails: the sizes that give only zeros, or the op in NumPy.
    zeros: str = ""
    reference: Callable | None = None


def _shape(axes, sizes):
    return [eval(size, {}, sizes) for size in axes.split()]


def uniform(axes, low=-2, high=2, dtype=np.float32):
    def make(sizes, random):
        return np.asarray(random.uniform(low, high, _shape(axes, sizes))).astype(dtype)

    return Operand(axes, make)


def positive(axes):
    return uniform(axes, 0.5, 2)


def octets(axes):
    return uniform(axes, 0, 16, np.uint8)


def flags(axes):
    return Operand(axes, lambda sizes, random: random.random(_shape(axes, sizes)) < 0.6)


def indices(axes, below):
    def make(sizes, random):
        return random.integers(0, max(eval(below, {}, sizes), 1), _shape(axes, sizes))

    return Operand(axes, make)


def literal(expression, dtype=np.int64):
    return Operand(expression, lambda sizes, _: np.array(eval(expression, {}, sizes), dtype))


def real(expression):
    return literal(expression, np.float32)


def _counting(axes, step):
    def make(sizes, _):
        shape = _shape(axes, sizes)
        return step * np.arange(np.prod(shape)).reshape(shape)

    return Operand(axes, make)


def _like(sample, axes):
    return Operand(axes, lambda sizes, _: np.resize(as_array(sample), _shape(axes, sizes)))


def row(node, *operands, **options):
    """A string among the operands is the shape of a float32 tensor."""
    operands = [uniform(operand) if isinstance(operand, str) else operand for operand in operands]
    return Sweep(node, operands, **options)


SAME_SHAPE = """Abs Acos Acosh Asin Asinh Atan Atanh BitwiseNot Ceil Celu Cos Cosh Elu Erf Exp Expm1
    Floor GeGLU Gelu HardSigmoid HardSwish Identity IsInf IsNaN LeakyRelu Log Log1p Mish Neg Not
    Reciprocal Relu Round Selu Shrink Sigmoid Sign Sin Sinh Softplus Softsign Sqrt SwiGLU Swish Tan
    Tanh ThresholdedRelu"""
BROADCASTING = """Add And BitShift BitwiseAnd BitwiseOr BitwiseXor Div Equal Greater GreaterOrEqual
    Less LessOrEqual Max Mean Min Mod Mul Or Pow Sub Sum Where Xor"""


def _elementwise(tests_by_op):
    """Each takes its attributes, types and values from a node test."""
    for op in SAME_SHAPE.split() + BROADCASTING.split():
        test = next(
            test
            for test in tests_by_op[op]
            if all(
                as_array(x).dtype.name not in ["float16", "bfloat16"] for x in test.data_sets[0][0]
            )
        )
        samples = test.data_sets[0][0]
        attributes = ", ".join(map(_attribute_text, test.model.graph.node[0].attribute))
        node = f"{op}<{attributes}>" if attributes else op
        yield row(node, *(_like(sample, "a b") for sample in samples))
        if op in BROADCASTING.split():
            yield row(node, *map(_like, samples, ["a 1", "b", "a b"]))


def _attribute_text(attribute):
    value = helper.get_attribute_value(attribute)
    return f'{attribute.name}="{value.decode()}"' if attribute.s else f"{attribute.name}={value}"


def _conversions():
    yield row("BitCast<to=6>", "a b", reference=lambda x: [x.astype(np.float32).view(np.int32)])
    yield row("Cast<to=6>", "a b")
    yield row("CastLike", "a b", indices("c", below="1"))
    yield row("Clip", "a b", real("-1"), real("1"))
    yield row("Dropout", "a b", outputs=2)
    yield row("PRelu", "a b c", "b 1")
    yield row("QuantizeLinear", "a b", real("0.25"), literal("9", np.uint8))
    yield row("QuantizeLinear<axis=1>", "a b c", positive("b"), octets("b"))
    yield row("DequantizeLinear", octets("a b"), real("0.25"), literal("9", np.uint8))
    yield row("DequantizeLinear<axis=1>", octets("a b c"), positive("b"), octets("b"))
    yield row("Pack<bits=5>", octets("a b"))
    yield row("Unpack<bits=4, axis=0>", octets("a b"), literal("2*a"))
    yield row('DequantizePacked<format="gguf:q8_0", shape=[`a`, `32*b`]>', octets("34*a*b"))
    yield row("DynamicQuantizeLinear", "a b", outputs=3, meaningless="a=0 b=0")


def _generators():
    yield row("Constant<value=float[`a`, 1] {`','.join('7' * a)`}>", axes="a")
    yield row("ConstantOfShape<value=float[1] {3}>", literal("[a, b]"))
    yield row("EyeLike<k=1>", "a b")
    yield row("Range", literal("3"), literal("3 + 2*a"), literal("2"))
    # With no spread, no choice or a seed, the numbers are known.
    yield row("RandomNormal<mean=3.0, scale=0.0, shape=[`a`, `b`]>", axes="a b")
    yield row("RandomNormalLike<mean=3.0, scale=0.0>", "a b")
    yield row("RandomUniform<low=3.0, high=3.0, shape=[`a`, `b`]>", axes="a b")
    yield row("RandomUniformLike<low=3.0, high=3.0>", "a b")
    yield row("Bernoulli", uniform("a b", 1, 1))
    yield row("Dropout<seed=1>", "a b", real("0.25"), literal("1", bool), outputs=2)
    yield row("Multinomial<sample_size=3>", "a 1", reference=lambda x: [np.zeros((len(x), 3))])


def _signals():
    for op in ["BlackmanWindow", "HammingWindow", "HannWindow"]:
        yield row(op, literal("a"), meaningless="a=0")
    sizes = literal("a"), literal("4*b"), literal("8000")
    yield row("MelWeightMatrix", *sizes, real("100"), real("4000"))
    yield row("DFT", "a n b 2", None, literal("1"), meaningless="n=0")
    yield row("DFT<onesided=1>", "a n 1", literal("m"), meaningless="m=0")
    yield row("DFT<onesided=1, inverse=1>", "a n 2", meaningless="n=0 n=1")
    yield row("STFT", "a n+m 1", literal("s"), "m", meaningless="m=0 s=0")


def _previews():
    yield row(
        "ai.onnx.preview.FlexAttention",
        "n h q d",
        "n h k d",
        "n h k v",
        zeros="k=0",
        meaningless="d=0",
    )
    momentum = 'Momentum<alpha=0.5, beta=0.5, mode="nesterov", norm_coefficient=0.5>'
    for node, states in {"Adagrad": 1, "Adam<beta=0.5>": 2, momentum: 1}.items():
        operands = real("0.5"), literal("3"), "a b", "a b", *[positive("a b")] * states
        yield row(f"ai.onnx.preview.training.{node}", *operands, outputs=1 + states)


def _movements():
    yield row("CenterCropPad", "a b", literal("[c, d]"))
    yield row("Concat<axis=1>", "a b c", "a d c")
    yield row("DepthToSpace<blocksize=2>", "n 4*c h w")
    yield row("Expand", "a 1", literal("[c, 1, b]"))
    yield row("Flatten<axis=2>", "a b c")
    yield row("Pad", "a b", literal("[1, 0, 2, 1]"), real("7"))
    for mode in ["edge", "wrap"]:
        yield row(f'Pad<mode="{mode}">', "a b", literal("[0, 1, 0, 1]"), meaningless="b=0")
    yield row('Pad<mode="reflect">', "a b", literal("[0, 1, 0, 1]"), meaningless="b=0 b=1")
    yield row("Reshape<allowzero=1>", "a b c", literal("[b, a*c]"))
    yield row("ReverseSequence", "t b c", literal("[t] * b"))
    yield row("Shape", "a b")
    yield row("Size", "a b")
    yield row("Slice", "a b", literal("[1]"), literal("[9]"), literal("[1]"))
    yield row("Slice", "a b", literal("[-1]"), literal("[-9]"), literal("[1]"), literal("[-2]"))
    yield row("SpaceToDepth<blocksize=2>", "n c 2*h 2*w")
    yield row("Split<axis=1>", "a b+c", literal("[b, c]"), outputs=2)
    yield row("Split<axis=1, num_outputs=2>", "a 2*b", outputs=2)
    yield row("Squeeze", "a 1 b", literal("[1]"))
    yield row("Squeeze", "a 1 b")
    yield row("Tile", "a b", literal("[c, 2]"))
    yield row("Transpose<perm=[2, 0, 1]>", "a b c")
    yield row("Trilu", "a b c", literal("1"))
    yield row("Unsqueeze", "a b", literal("[1]"))


def _scatter(data, places, updates):
    np.put_along_axis(data, places, updates, axis=1)
    return [data]


def _selections():
    yield row("Compress<axis=1>", "a b", flags("b"))
    yield row("Compress", "a b", flags("a*b"))
    yield row("Gather<axis=1>", "a b c", indices("d", below="b"), meaningless="b=0")
    yield row("GatherElements<axis=1>", "a b", indices("a c", below="b"), meaningless="b=0")
    yield row("GatherND", "a b", indices("c 1", below="a"), meaningless="a=0")
    yield row("GatherND<batch_dims=1>", "n a b", indices("n c 1", below="a"), meaningless="a=0")
    yield row("NonMaxSuppression", "n b 4", positive("n c b"), literal("[2]"), real("[0.5]"))
    yield row("NonZero", flags("a b"))
    yield row("OneHot", indices("a b", below="d"), literal("d"), "2", meaningless="d=0")
    operands = "a b+1", indices("a 1", below="b"), "a 1"
    yield row("Scatter<axis=1>", *operands, opset=9, reference=_scatter)
    places = indices("a c", below="b")
    yield row('ScatterElements<axis=1, reduction="add">', "a b", places, "a c", meaningless="b=0")
    yield row('ScatterND<reduction="add">', "a b", indices("c 1", "a"), "c b", meaningless="a=0")
    yield row("TensorScatter", "n h s+2 d", "n h s d", indices("n", below="3"))
    yield row("TopK", "a b", literal("[min(b, 2)]"), outputs=2, meaningless="b=0")
    yield row("TopK<axis=0>", "k+1 a", literal("[k]"), outputs=2, meaningless="k=0")
    yield row("Unique", octets("a b"), outputs=4)
    yield row("Unique<axis=0>", octets("a 2"), outputs=4)


def _reductions():
    for op in ["L1", "L2", "LogSum", "LogSumExp", "Max", "Min", "Prod", "Sum", "SumSquare"]:
        yield row(f"Reduce{op}", positive("a b c"), literal("[1]"))
        yield row(f"Reduce{op}<keepdims=0>", positive("a b"))
    yield row("ReduceMean", "a b c", literal("[1]"), meaningless="b=0")
    yield row("ReduceMean<keepdims=0>", "a b", meaningless="a=0 b=0")
    for op in ["ArgMax", "ArgMin"]:
        yield row(f"{op}<axis=1>", "a b c", meaningless="b=0")
    for op in ["CumProd", "CumSum"]:
        yield row(op, "a b c", literal("1"))
        yield row(f"{op}<exclusive=1, reverse=1>", "a b", literal("1"))
    for op in ["Hardmax", "LogCumSumExp", "LogSoftmax", "LpNormalization", "Softmax"]:
        yield row(f"{op}<axis=1>", "a b c")
        yield row(f"{op}<axis=-1>", "a b")


def _normalizations():
    yield row("BatchNormalization", "n c h w", "c", "c", "c", positive("c"))
    yield row("GroupNormalization<num_groups=2>", "n 2*c h w", "2*c", "2*c")
    yield row("InstanceNormalization", "n c h w", "c", "c")
    yield row("LayerNormalization", "a b c", "c", "c")
    yield row("LayerNormalization<axis=1>", "a b c", "b c", outputs=3, meaningless="b=0 c=0")
    yield row("LRN<size=3, alpha=0.5>", "n c h w")
    yield row("MeanVarianceNormalization", "n c h w")
    yield row("RMSNormalization", "a b c", "c")
    for op in ["NegativeLogLikelihoodLoss", "SoftmaxCrossEntropyLoss"]:
        operands = "n c d", indices("n d", below="c"), positive("c")
        yield row(f'{op}<reduction="none">', *operands, meaningless="c=0")
        yield row(f'{op}<reduction="sum">', *operands, meaningless="c=0")
        yield row(op, "n c", indices("n", below="c"), meaningless="n=0 c=0")


def _quantized(axes):
    return octets(axes), real("0.25"), literal("3", np.uint8)


def _products():
    yield row("Det", uniform("a n n", -1, 1))
    yield row('Einsum<equation="bij,bjk->bik">', "b i j", "b j k")
    yield row('Einsum<equation="iij->i">', "i i j")
    yield row("Gemm<beta=0.5>", "m k", "k n", "n")
    yield row("Gemm<transA=1, transB=1>", "k m", "n k", "m 1")
    groups = indices("m s", below="g")
    yield row("GroupedMatMul", "m k", "g k n", groups, "g n", meaningless="g=0")
    yield row("MatMul", "b m k", "k n")
    yield row("MatMul", "b m k", "b k n")
    yield row("MatMul", "k", "k n")
    yield row("MatMulInteger", octets("b m k"), octets("k n"), octets(""), octets(""))
    yield row("QLinearMatMul", *_quantized("m k"), *_quantized("k n"), real("0.7"), octets(""))


def _upsample(x, w, bias):
    """ConvTranspose along one axis, with a stride of 2."""
    length, taps = x.shape[2], w.shape[2]
    y = np.zeros((len(x), len(bias), 2 * (length - 1) + taps)) + bias[:, None]
    for tap in range(taps):
        y[:, :, tap : tap + 2 * length : 2] += np.einsum("ncw,cm->nmw", x, w[:, :, tap])
    return [y]


def _windows():
    image = "n c h w"
    padded = "pads=[1, 1, 1, 1]"
    too_small = "h=0 w=0"  # The window does not fit.
    yield row(f"Conv<{padded}>", image, "m c 3 3", "m", meaningless=too_small)
    yield row("Conv", image, "m c 1 1", "m", meaningless=too_small)
    yield row("Conv<pads=[2, 2], strides=[2]>", "n c w", "m c 3", "m")
    yield row(f"Conv<group=4, {padded}>", "n 4 h w", "4 1 3 3", meaningless=too_small)
    yield row(f"ConvInteger<{padded}>", octets(image), octets("m c 3 3"), meaningless=too_small)
    operands = *_quantized(image), *_quantized("m c 3 3"), real("0.7"), octets("")
    yield row(f"QLinearConv<{padded}>", *operands, meaningless=too_small)
    yield row("ConvTranspose<strides=[2]>", "n c w", "c m 4", "m", reference=_upsample)
    yield row("ConvTranspose", image, "c m 2 2", zeros="h=0 w=0")
    yield row("CausalConvWithState", "n c t", "c 1 3", "c", "n c 2", outputs=2)
    yield row("CausalConvWithState", "n c t", "c 1 k", outputs=2, meaningless="k=0")
    for op in ["AveragePool", "LpPool", "MaxPool"]:
        yield row(f"{op}<kernel_shape=[3, 3], {padded}>", image, meaningless=too_small)
        yield row(f"{op}<kernel_shape=[2], strides=[2]>", "n c w+2")
    yield row("MaxPool<kernel_shape=[2, 2], strides=[2, 2]>", "n c h+2 w+2", outputs=2)
    for op in ["GlobalAveragePool", "GlobalMaxPool"]:
        yield row(op, image, meaningless=too_small)
    yield row("GlobalLpPool", image)
    places = _counting("n c w", step=2)
    yield row("MaxUnpool<kernel_shape=[2], strides=[2]>", "n c w", places)
    yield row(
        "Col2Im", "n 4*c h*w", literal("[h+1, w+1]"), literal("[2, 2]"), meaningless=too_small
    )


def _pointwise(x, w, _):
    return [np.einsum("nchw,mc->nmhw", x, w[:, :, 0, 0])]


def _first_maxima(x, regions):
    """MaxRoiPool of regions that cover the first image."""
    maxima = x[:1].max((2, 3), keepdims=True) if x.size else np.zeros((1, x.shape[1], 1, 1))
    return [maxima.repeat(len(regions), 0)]


def _resampling():
    image = "n c h w"
    yield row("AffineGrid", "n 2 3", literal("[n, 2, h, w]"))
    yield row("AffineGrid<align_corners=1>", "n 3 4", literal("[n, 2, d, h, w]"))
    for mode in ["nearest", "linear", "cubic"]:
        yield row(
            f'GridSample<mode="{mode}">', image, uniform("n y x 2", -1, 1), meaningless="h=0 w=0"
        )
        yield row(f'Resize<mode="{mode}">', image, None, real("[1, 1, 2, 2]"))
    corners = 'Resize<mode="linear", coordinate_transformation_mode="align_corners">'
    yield row(corners, image, None, None, literal("[n, c, y, x]"), meaningless="h=0 w=0")
    regions = positive("r 4"), indices("r", below="n")
    yield row("RoiAlign<sampling_ratio=2>", image, *regions, meaningless="n=0 h=0 w=0")
    unmoved = "n c h w", "m c 1 1", uniform("n 2 h w", 0, 0)
    yield row("DeformConv", *unmoved, meaningless="h=0 w=0", reference=_pointwise)
    whole = _like(np.array([0, 0, 0, 9, 9], np.float32), "r 5")
    pool = "MaxRoiPool<pooled_shape=[1, 1]>"
    yield row(pool, image, whole, meaningless="n=0", reference=_first_maxima)
    yield row("Upsample", image, real("[1, 1, 2, 2]"), opset=9)


def _sequences():
    yield row("Attention", "n h q d", "n h k d", "n h k v", meaningless="h=0 d=0", zeros="k=0")
    cache = None, "n 2 p 4", "n 2 p 4"
    yield row("Attention<is_causal=1>", "n 4 q 4", "n 2 q 4", "n 2 q 4", *cache, outputs=3)
    packed = "Attention<q_num_heads=2, kv_num_heads=2>"
    yield row(packed, "n q 8", "n k 8", "n k 2*v", "q k", zeros="k=0")
    linear = 'LinearAttention<q_num_heads=2, kv_num_heads=2, update_rule="linear">'
    yield row(linear, "n t 2*d", "n t 2*d", "n t 2*v", "n 2 d v", outputs=2, meaningless="d=0 v=0")
    yield row("RotaryEmbedding", "n h t 2*d", "n t d", "n t d")
    yield row("RotaryEmbedding<num_heads=2>", "n t 8", "5 2", "5 2", indices("n t", below="5"))
    for op, gates in {"RNN": 1, "GRU": 3, "LSTM": 4}.items():
        weights = uniform(f"1 {gates}*h c", -1, 1), uniform(f"1 {gates}*h h", -1, 1)
        yield row(
            f"{op}<hidden_size=`h`>", "t n c", *weights, outputs=2, meaningless="h=0", zeros="t=0"
        )


def _doubling(trips, _, state):
    return state * 2.0**trips, -np.outer(2.0 ** np.arange(1, trips + 1), state)


def _summing(state, x):
    return state + x.sum(0), -(state + x.cumsum(0))


def _control_flow():
    fill = "s = Constant<value_ints=[`a`, `b`]>() p = ConstantOfShape<value=float[1] {%d}>(s)"
    yes, no = (f"branch () => (float[`a`, `b`] p) {{ {fill % value} }}" for value in [1, 2])
    yield row(f"If<then_branch = {yes}, else_branch = {no}>", literal("1", bool), axes="a b")
    state, results = "float[`a`] state", "float[`a`] next, float[`a`] item"
    step = "on = Identity(go) next = Add(state, state) item = Neg(next)"
    body = f"body (int64 i, bool go, {state}) => (bool on, {results}) {{ {step} }}"
    operands = literal("t"), literal("1", bool), "a"
    yield row(f"Loop<body = {body}>", *operands, outputs=2, reference=_doubling)
    step = "next = Add(state, x) item = Neg(next)"
    body = f"body ({state}, float[`a`] x) => ({results}) {{ {step} }}"
    yield row(f"Scan<num_scan_inputs=1, body = {body}>", "a", "t a", outputs=2, reference=_summing)


def sweeps(tests_by_op):
    yield from _elementwise(tests_by_op)
    for family in [
        _conversions,
        _generators,
        _signals,
        _previews,
        _movements,
        _selections,
        _reductions,
        _normalizations,
        _products,
        _windows,
        _resampling,
        _sequences,
        _control_flow,
    ]:
        yield from family()
