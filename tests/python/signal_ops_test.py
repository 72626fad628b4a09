"""The Fourier, random, detection and preview ops, and Det, against NumPy and ONNX's evaluator."""

import itertools
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import onnx.parser
import pytest
import sluice
from numpy.testing import assert_allclose, assert_array_equal
from onnx import helper, numpy_helper
from onnx.reference import ReferenceEvaluator

OPSETS = {"": 26, "ai.onnx.preview": 1, "ai.onnx.preview.training": 1}
ERRORS = {np.float16: 2e-3, np.float32: 1e-6, np.float64: 1e-13}  # Of the largest output.
TRAINING = "ai.onnx.preview.training."


def single(node, inputs, outputs=1, weights=()):
    """A model of one node in ONNX's text syntax, for inputs of any shape, and its feeds."""
    names = ["" if x is None else f"x{i}" for i, x in enumerate(inputs)]
    results = [f"y{i}" for i in range(outputs)]
    proto = onnx.parser.parse_node(f"{', '.join(results)} = {node}()")
    proto.input.extend(names)
    feeds = {name: np.asarray(x) for name, x in zip(names, inputs, strict=True) if name}
    constants = [numpy_helper.from_array(feeds.pop(names[i]), names[i]) for i in weights]
    declared = [
        helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(x.dtype), None)
        for name, x in feeds.items()
    ]
    undeclared = list(map(helper.make_empty_tensor_value_info, results))
    graph = helper.make_graph([proto], "g", declared, undeclared, constants)
    opsets = [helper.make_opsetid(*opset) for opset in OPSETS.items()]
    return helper.make_model(graph, opset_imports=opsets), feeds


def load(node, *inputs, threads=2, **options):
    model, feeds = single(node, inputs, **options)
    return sluice.Session(model.SerializeToString(), threads=threads), feeds


def run(node, *inputs, **options):
    session, feeds = load(node, *inputs, **options)
    outputs = session.run(None, feeds)
    return outputs if len(outputs) > 1 else outputs[0]


def evaluate(node, *inputs, **options):
    model, feeds = single(node, inputs, **options)
    return ReferenceEvaluator(model).run(None, feeds)


def assert_close(actual, expected, dtype, leeway=1):
    assert (actual.dtype, actual.shape) == (dtype, expected.shape)
    assert_allclose(actual, expected, 0, leeway * ERRORS[dtype] * np.abs(expected).max())


def normal(random, *shape, dtype=np.float32):
    return random.standard_normal(shape).astype(dtype)


def as_complex(x):
    x = x.astype(np.float64)
    return x[..., 0] + 1j * x[..., 1] if x.shape[-1] == 2 else x[..., 0]


def as_parts(z):
    return np.stack([z.real, z.imag], -1) if np.iscomplexobj(z) else z[..., None]


# By `inverse` and `onesided`, with the numbers of parts that each takes.
TRANSFORMS = [
    (0, 0, 1, np.fft.fft),
    (0, 0, 2, np.fft.fft),
    (1, 0, 1, np.fft.ifft),
    (1, 0, 2, np.fft.ifft),
    (0, 1, 1, np.fft.rfft),
    (1, 1, 2, np.fft.irfft),
]


@pytest.mark.parametrize(("inverse", "onesided", "parts", "reference"), TRANSFORMS)
def test_dft_of_every_short_length_and_some_long(inverse, onesided, parts, reference):
    random = np.random.default_rng(0)
    session, _ = load(f"DFT<inverse={inverse}, onesided={onesided}>", np.zeros(1), 0)
    # Summed directly, the last, a prime, would take a thousand times as long.
    for length in [*range(1, 80), 400, 2 * 509, 31 * 31, 37 * 37, 4096, 131071]:
        x = normal(random, 2, length, parts, dtype=np.float64)
        (y,) = session.run(None, {"x0": x, "x1": np.array(length)})
        assert_close(y, as_parts(reference(as_complex(x), length)), np.float64)


@pytest.mark.parametrize("seed", range(60))
def test_dft_pads_or_cuts_any_axis(seed):
    random = np.random.default_rng(seed)
    inverse, onesided, parts, reference = TRANSFORMS[seed % 6]
    dtype = list(ERRORS)[random.integers(3)]
    shape = random.integers(2, 12, random.integers(1, 4))
    x = normal(random, *shape, parts, dtype=dtype)
    axis = random.integers(len(shape))
    length = random.integers(1, 50) if random.integers(3) else None
    written_axis = axis - x.ndim * random.integers(2)
    y = run(f"DFT<inverse={inverse}, onesided={onesided}>", x, length, written_axis)
    assert_close(y, as_parts(reference(as_complex(x), length, axis)), dtype)


@pytest.mark.parametrize("length", [20, 22, 74, 101])
def test_real_bins_keep_their_phase_through_an_exported_atan2(length):
    x = normal(np.random.default_rng(0), 50, length, 1)
    bins = [0] if length % 2 else [0, length // 2]
    real, imaginary = run("DFT<onesided=1>", x)[:, bins].T
    phase = np.arctan(imaginary / real) + (real < 0) * np.where(imaginary > 0, np.pi, -np.pi)
    assert_allclose(phase.T, np.abs(np.angle(np.fft.rfft(as_complex(x))[:, bins])), 0, 1e-12)


@pytest.mark.parametrize("seed", range(30))
def test_stft(seed):
    random = np.random.default_rng(seed)
    dtype, onesided = list(ERRORS)[seed % 3], random.integers(2)
    length, step, parts = random.integers(1, 60), random.integers(1, 70), random.integers(1, 3)
    x = normal(random, 2, length + random.integers(200), parts, dtype=dtype)
    window = normal(random, length, dtype=dtype) if random.integers(3) else None
    frames = np.lib.stride_tricks.sliding_window_view(as_complex(x), length, 1)[:, ::step]
    expected = np.fft.fft(frames if window is None else frames * window)
    given_length = length if window is None or random.integers(2) else None
    signal = x[..., 0] if parts == 1 and random.integers(2) else x
    y = run(f"STFT<onesided={onesided}>", signal, step, window, given_length)
    assert_close(y, as_parts(expected[..., : length // 2 + 1] if onesided else expected), dtype)


def test_runs_side_by_side_share_a_transform():
    signals = normal(np.random.default_rng(0), 16, 64, 211, 1)
    session, feeds = load("DFT", signals[0])
    assert [step.kernel for step in session.explain(feeds)] == ["fast Fourier transform"]
    with ThreadPoolExecutor(4) as pool:
        spectra = list(pool.map(lambda x: session.run(None, {"x0": x})[0], signals))
    assert_close(np.stack(spectra), as_parts(np.fft.fft(as_complex(signals))), np.float32)


@pytest.mark.parametrize(
    "arguments",
    [(80, 400, 16000, 0.0, 8000.0), (128, 2048, 44100, 20.0, 11025.0), (40, 31, 8000, 300.0, 3e3)],
)
def test_mel_weight_matrix(arguments):
    assert_array_equal(run("MelWeightMatrix", *arguments), *evaluate("MelWeightMatrix", *arguments))


@pytest.mark.parametrize("dtype", ERRORS)
@pytest.mark.parametrize("order", [1, 2, 3, 7, 10])
def test_det(order, dtype):
    x = normal(np.random.default_rng(order), 3, 50, order, order, dtype=dtype)
    assert_close(run("Det", x), np.linalg.det(x.astype(np.float64)), dtype)


@pytest.mark.parametrize(
    ("matrix", "expected"),
    [
        ([[0, 2], [3, 0]], -6),
        ([[0, 1], [0, 2]], 0),
        ([[1, 2], [2, 4]], 0),
        ([[0, np.nan], [0, 2]], np.nan),
        ([[0, 1], [np.nan, 2]], np.nan),
        (np.diag([2.0**600, 2.0**600, 2.0**-600, 2.0**-600]), 1),
    ],
)
def test_det_of_awkward_matrices(matrix, expected):
    assert_array_equal(run("Det", np.array(matrix, np.float64)), expected)


def deform_conv(x, w, offsets, mask, group, offset_group, strides, dilations, pads):
    """Weighs every pixel for every tap, by how near it is."""
    axes, points = x.ndim - 2, offsets.shape[2:]
    offsets = offsets.reshape(len(x), offset_group, -1, axes, np.prod(points))
    taps, places, pixels = (
        np.indices(shape).reshape(axes, -1).T for shape in [w.shape[2:], points, x.shape[2:]]
    )
    sources = taps[:, None] * dilations + places * strides - pads[:axes] + offsets.swapaxes(3, 4)
    shares = np.maximum(1 - np.abs(sources[..., None, :] - pixels), 0).prod(-1)
    shares *= mask.reshape(*shares.shape[:-1], 1)
    seen = np.einsum("ngtpi,ngci->ngctp", shares, x.reshape(len(x), offset_group, -1, len(pixels)))
    filters = w.reshape(group, len(w) // group, -1)
    return (filters @ seen.reshape(len(x), group, -1, len(places))).reshape(len(x), -1, *points)


@pytest.mark.parametrize("seed", range(36))
def test_deform_conv(seed):
    random = np.random.default_rng(seed)
    axes, dtype = 1 + seed % 3, list(ERRORS)[seed // 3 % 3]
    group, offset_group = random.choice([1, 2, 3, 6], 2).tolist()
    kernel, strides, dilations = random.integers(1, 3, (3, axes))
    sizes, pads = random.integers(3, 6, axes), random.integers(0, 2, 2 * axes)
    points = (sizes + pads[:axes] + pads[axes:] - (kernel - 1) * dilations - 1) // strides + 1
    x = normal(random, 2, 6, *sizes, dtype=dtype)
    w = normal(random, 12, 6 // group, *kernel, dtype=dtype)
    offsets = 2 * normal(random, 2, offset_group * kernel.prod() * axes, *points, dtype=dtype)
    mask = normal(random, 2, offset_group * kernel.prod(), *points, dtype=dtype)
    bias = normal(random, 12, dtype=dtype)
    attributes = {"group": group, "offset_group": offset_group, "pads": pads.tolist()}
    attributes |= {"strides": strides.tolist(), "dilations": dilations.tolist()}
    node = f"DeformConv<{', '.join(f'{name}={value}' for name, value in attributes.items())}>"
    y = run(node, x, w, offsets, bias, mask, weights=[1, 3] if seed % 2 else [])
    expected = deform_conv(x, w, offsets, mask, **attributes) + bias.reshape(-1, *[1] * axes)
    assert_close(y, expected, dtype)


@pytest.mark.parametrize("offset", [np.nan, np.inf, -1e30])
def test_a_tap_that_is_nowhere_sees_nothing(offset):
    ones = np.ones((1, 1, 2), np.float32)
    y = run("DeformConv", ones, ones[..., :1], np.array([[[offset, 0]]], np.float32))
    assert y.tolist() == [[[0, 1]]]


@pytest.mark.parametrize("dtype", ERRORS)
def test_max_roi_pool(dtype):
    random = np.random.default_rng(0)
    x = normal(random, 2, 3, 9, 11, dtype=dtype)
    images, boxes = random.integers(0, 2, 60), random.integers(-4, 14, (60, 4))
    expected = np.zeros((60, 3, 2, 4), dtype)

    def extent(first, last, index, bins):
        size = max(last - first + 1, 1)
        return slice(max(first + index * size // bins, 0), max(first - (~index * size // bins), 0))

    for region, row, column in itertools.product(range(60), range(2), range(4)):
        left, top, right, bottom = boxes[region]
        pixels = x[images[region], :, extent(top, bottom, row, 2), extent(left, right, column, 4)]
        expected[region, :, row, column] = pixels.max((1, 2)) if pixels.size else 0
    regions = np.column_stack([images, 4 * boxes + random.integers(-1, 2, boxes.shape)])
    y = run("MaxRoiPool<pooled_shape=[2, 4], spatial_scale=0.25>", x, regions.astype(dtype))
    assert_array_equal(y, expected)


HALVES = np.full((20, 50), 0.5, np.float32)
DRAWS = {
    "RandomNormal<shape=[99], %s>": [],
    "RandomUniform<shape=[99], %s>": [],
    "RandomNormalLike<%s>": [HALVES],
    "RandomUniformLike<%s>": [HALVES],
    "Bernoulli<%s>": [HALVES],
    "Multinomial<sample_size=9, %s>": [HALVES],
    "Dropout<%s>": [HALVES, None, True],
}


@pytest.mark.parametrize("constant", [False, True])
@pytest.mark.parametrize("node", DRAWS)
def test_only_a_seed_repeats_a_stream(node, constant):
    inputs = DRAWS[node]
    weights = [i for i, x in enumerate(inputs) if constant and x is not None]

    def two_runs(seed, threads=2):
        text = "" if seed is None else f"seed={seed if 'Dropout' in node else seed / 4}"
        written = (node % text).replace(", >", ">").replace("<>", "")
        session, feeds = load(written, *inputs, threads=threads, weights=weights)
        return [session.run(None, feeds)[0].tobytes() for _ in range(2)]

    assert two_runs(1) == two_runs(1, threads=1)
    assert len({*two_runs(1), *two_runs(2), *two_runs(None), *two_runs(None)}) == 8


@pytest.mark.parametrize(
    ("node", "released"),
    [
        ("RandomUniformLike<seed=7.0, low=-1.0, high=3.0>", [1.4741964, 0.2551149, 1.8376522]),
        ("RandomNormalLike<seed=0.5, mean=2.0, scale=0.5>", [1.4433322, 1.4286406, 2.735675]),
    ],
)
def test_a_seed_gives_the_first_releases_numbers_and_a_new_shape_fresh_ones(node, released):
    session, _ = load(node, np.zeros(1, "f"))
    first, second = (session.run(None, {"x0": np.zeros(size, "f")})[0] for size in [3, 4])
    assert_allclose(first, released, 1e-6)
    assert not set(first) & set(second)


def test_a_uniform_number_never_rounds_to_one():
    y = run("RandomUniform<shape=[100000], seed=0.0, dtype=10>")
    assert (y.dtype, y.max()) == (np.float16, np.nextafter(np.float16(1), np.float16(0)))


@pytest.mark.parametrize(("code", "dtype"), [(1, np.float32), (2, np.uint8), (9, bool)])
def test_bernoulli_gives_ones_by_their_chances(code, dtype):
    chances = np.array([0, 0.1, 0.5, 0.8, 1], np.float32)
    y = run(f"Bernoulli<seed=1.0, dtype={code}>", np.tile(chances, (40000, 1)))
    assert (y.dtype, set(y.flat), y[:, 0].any(), y[:, -1].all()) == (dtype, {0, 1}, False, True)
    assert_allclose(y.mean(0, np.float64), chances, atol=0.01)


@pytest.mark.parametrize(("code", "dtype"), [(6, np.int32), (7, np.int64)])
def test_multinomial_gives_classes_by_their_chances(code, dtype):
    chances = np.array([[0, 0.2, 0.8, 0], [0.4, 0.3, 0, 0.3]])
    with np.errstate(divide="ignore"):
        logits = np.log(chances) + np.array([[1000], [-1000]])
    y = run(f"Multinomial<seed=1.0, sample_size=40000, dtype={code}>", logits.astype(np.float32))
    shares = np.array([np.bincount(row, minlength=4) / len(row) for row in y])
    assert y.dtype == dtype
    assert_array_equal(shares == 0, chances == 0)
    assert_allclose(shares, chances, atol=0.01)


@pytest.mark.parametrize("dtype", ERRORS)
def test_dropout_in_training(dtype):
    x = normal(np.random.default_rng(0), 30, 40, dtype=dtype)
    y, kept = run("Dropout<seed=5>", x, np.float32(0.25), True, outputs=2)
    assert_array_equal(kept, np.random.RandomState(5).random(x.shape) >= 0.25)
    assert_close(y, x.astype(np.float64) * kept / 0.75, dtype)


@pytest.mark.parametrize("count", [0, 1, 7])
@pytest.mark.parametrize(
    ("node", "states"),
    [
        ("Adagrad<decay_factor=0.25, epsilon=0.125, norm_coefficient=0.5>", 1),
        ("Adam<epsilon=0.125, beta=0.75, norm_coefficient=0.5, norm_coefficient_post=0.25>", 2),
        ('Momentum<alpha=0.75, beta=0.25, mode="standard", norm_coefficient=0.5>', 1),
        ('Momentum<alpha=0.75, beta=0.25, mode="nesterov", norm_coefficient=0.5>', 1),
    ],
)
def test_optimizers(node, states, count):
    random = np.random.default_rng(count)
    tensors = [random.random(shape, np.float32) for shape in [(2, 3), 5] * (2 + states)]
    arguments = TRAINING + node, np.float32(0.5), count, *tensors
    outputs = 2 * (1 + states)
    pairs = zip(
        run(*arguments, outputs=outputs), evaluate(*arguments, outputs=outputs), strict=True
    )
    for actual, expected in pairs:
        assert_close(actual, expected, np.float32)


def flex_attention(score_mod, prob_mod="y = Identity(x)"):
    scores, weights = (f"g (x) => (y) {{ {body} }}" for body in [score_mod, prob_mod])
    return f"ai.onnx.preview.FlexAttention<score_mod={scores}, prob_mod={weights}, scale=0.25>"


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_flex_attention_modifies_heads_that_share_their_keys(dtype):
    random = np.random.default_rng(0)
    shapes = [(2, 6, 3, 4), (2, 2, 5, 4), (2, 2, 5, 7)]
    inputs = [normal(random, *shape, dtype=dtype) for shape in shapes]
    node = flex_attention("heads = Constant<value_int=1>() y = CumSum(x, heads)", "y = Sqrt(x)")
    assert_close(run(node, *inputs), *evaluate(node, *inputs), dtype)


def ones(*shape):
    return np.ones(shape, np.float32)


HEADS = [ones(1, 1, 2, 2)] * 3
DEFORMED = ones(1, 2, 3), ones(1, 2, 2), ones(1, 2, 2)
POOL = "MaxRoiPool<pooled_shape=[1, 1]>"
MISTAKES = [
    ("DFT", [ones(4, 3)], "a last axis of 1"),
    ("DFT", [ones(4, 1), 0], "dft_length is 0"),
    ("DFT", [ones(4, 1), 2**62], "too (large|many)"),
    ("DFT", [ones(4, 1), None, -1], "axis is the last"),
    ("DFT", [ones(4, 1), None, 2], "out of range"),
    ("DFT<onesided=1>", [ones(4, 2)], "must be real"),
    ("DFT<onesided=1, inverse=1>", [ones(4, 1)], "complex spectrum"),
    ("STFT", [ones(1, 8, 1), 0], "frame_step is 0"),
    ("STFT", [ones(1, 8, 1), 1, ones(9)], "frame_length is 9"),
    ("STFT", [ones(1, 8, 1), 1, ones(3), 4], "the input window has the shape"),
    ("MelWeightMatrix", [-1, 16, 8000, 0.0, 1.0], "num_mel_bins is -1"),
    ("MelWeightMatrix", [2**40, 2**40, 8000, 0.0, 1.0], "too (large|many)"),
    ("MelWeightMatrix", [4, 16, 0, 0.0, 1.0], "sample_rate is 0"),
    ("MelWeightMatrix", [4, 16, 8000, np.nan, 1.0], "the edges are"),
    ("MelWeightMatrix", [4, 16, 8000, 0.0, 9000.0], "half of the sample rate"),
    ("MelWeightMatrix", [4, 16, 8000, 0.0, np.inf], "half of the sample rate"),
    ("Det", [ones(2, 3)], "square"),
    ("DeformConv<offset_group=0>", DEFORMED, "offset_group is 0"),
    ("DeformConv<offset_group=2>", DEFORMED, "the input offset has the shape"),
    ("DeformConv<group=2>", DEFORMED, "do not suit"),
    ("DeformConv", [*DEFORMED, None, ones(1, 2, 3)], "the input mask has the shape"),
    ("MaxRoiPool<pooled_shape=[2]>", [ones(1, 1, 2, 2), ones(1, 5)], "pooled_shape is"),
    (POOL, [ones(1, 1, 2, 2), ones(1, 4)], "the input rois has the shape"),
    (POOL, [ones(1, 1, 2, 2), ones(1, 5)], "the batch index 1 is out of range"),
    (POOL, [ones(1, 1, 2, 2), np.nan * ones(1, 5)], "the batch index nan"),
    ("Multinomial<sample_size=-1>", [ones(1, 2)], "sample_size is -1"),
    ("Multinomial<dtype=1>", [ones(1, 2)], "dtype is float32"),
    ("Multinomial", [ones(1, 0)], "no classes"),
    ("Multinomial", [-np.inf * ones(1, 2)], "infinite"),
    ("Dropout", [ones(2), 1.0, True], "ratio is 1"),
    (TRAINING + "Adam", [1.0, 0, ones(2), ones(2), ones(2)], "4 and 3 for each tensor"),
    (flex_attention("y = Flatten(x)"), HEADS, "score_mod gives"),
    (flex_attention("y = Add(x, x1)"), HEADS, "unsupported: a modifier that reads"),
]


@pytest.mark.parametrize(("node", "inputs", "message"), MISTAKES)
def test_a_mistake_is_named(node, inputs, message):
    with pytest.raises((ValueError, NotImplementedError), match=f"node 'y0'.*{message}"):
        run(node, *inputs)
