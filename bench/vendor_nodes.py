"""Random nodes of each op of com.microsoft, from one seed."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

random = np.random.default_rng(0)


@dataclass
class Case:
    inputs: list[Any]  # None for one that is left out.
    outputs: int
    attributes: dict[str, Any]
    constants: set[int] = field(default_factory=set)
    tolerance: float = 1e-5  # Of floats, as a share of the largest.
    steps: int = 0  # By which integers may differ.


def draw(least: int, most: int) -> int:
    return int(random.integers(least, most + 1))


def flip() -> int:
    return draw(0, 1)


def pick(choices: list[Any]) -> Any:
    return choices[draw(0, len(choices) - 1)]


def normal(*shape: int) -> Any:
    return random.standard_normal(shape, np.float32)


def maybe(value: Any) -> Any:
    return value if flip() else None


def codes(*shape: int) -> Any:
    return random.integers(0, 256, shape, np.uint8)


def scales(*shape: int) -> Any:
    return random.uniform(0.005, 0.02, shape).astype(np.float32)


def group_query_attention() -> Case:
    shared, size, length = draw(1, 2), 16 * draw(1, 2), draw(1, 9) if flip() else 1
    heads, past = shared * draw(1, 3), flip() * draw(1, 12)
    batch = 1 if past and length > 1 else draw(1, 2)
    total, rotary = past + length, flip()
    parts = [normal(batch, length, count * size) for count in (heads, shared, shared)]
    last = np.array([total - 1] + [draw(0, total - 1)] * (batch - 1), np.int32)
    if length > 1:
        last[:] = total - 1  # What a padded query gives is not specified.
    angles = normal(total + 3, size // 2)
    inputs = [
        *(parts if flip() else [np.concatenate(parts, 2), None, None]),
        *(normal(batch, shared, past, size) for _ in range(2)),
        last,
        np.array(total, np.int32),
        *([np.cos(angles), np.sin(angles)] if rotary else [None, None]),
        maybe(np.tile(np.arange(2, 2 + length), (batch, 1))) if rotary else None,
        maybe(normal(batch, heads, length, total)),
        maybe(normal(heads)),
    ]
    attributes = {"num_heads": heads, "kv_num_heads": shared, "do_rotary": rotary}
    attributes |= {"rotary_interleaved": flip(), "smooth_softmax": flip()}
    attributes |= {"local_window_size": draw(1, 6) if flip() else -1}
    return Case(inputs, 3, {**attributes, "scale": 0.3 * flip(), "softcap": 2.0 * flip()})


def padding(batch: int, length: int, total: int) -> Any:
    ends = random.integers(1, total + 1, batch, np.int32)
    flags = (np.arange(total) < ends[:, None]).astype(np.int32)
    return [None, ends, flags, np.repeat(flags[:, None], length, 1)][draw(0, 3)]


def multi_head_attention() -> Case:
    batch, heads, size, length, past = draw(1, 2), draw(1, 3), 8, draw(1, 6), flip() * draw(1, 9)
    inputs = [
        *(normal(batch, length, heads * size) for _ in range(3)),
        maybe(normal(3 * heads * size)),
        padding(batch, length, past + length),
        maybe(normal(1, heads, length, past + length)),
        *(normal(batch, heads, past, size) if past else None for _ in range(2)),
    ]
    attributes = {"num_heads": heads, "unidirectional": flip(), "scale": 0.3 * flip()}
    return Case(inputs, 3 if past else 1, attributes)


def attention() -> Case:
    batch, heads, size, length, past = draw(1, 2), draw(1, 3), 8, draw(1, 6), flip() * draw(1, 9)
    inputs = [
        normal(batch, length, 10),
        normal(10, 3 * heads * size) / 3,
        normal(3 * heads * size),
        padding(batch, length, past + length),
        normal(2, batch, heads, past, size) if past else None,
        None if past else maybe(normal(1, heads, length, length)),
    ]
    return Case(inputs, 2 if past else 1, {"num_heads": heads, "unidirectional": flip()}, {1, 2})


def rotary_embedding() -> Case:
    batch, heads, length, half = draw(1, 2), draw(1, 3), draw(1, 5), 4 * draw(1, 2)
    x = normal(batch, length, heads * 16) if flip() else normal(batch, heads, length, 16)
    positions = np.array([3]) if flip() else random.integers(0, 9, (batch, length))
    attributes = {"interleaved": flip(), "num_heads": heads, "rotary_embedding_dim": 2 * half}
    return Case([x, positions, normal(9, half), normal(9, half)], 1, attributes)


def matmul_n_bits() -> Case:
    bits, block, depth, columns = 2 << draw(0, 2), 16 << draw(0, 3), draw(1, 200), draw(1, 50)
    blocks, level = -(-depth // block), 4 * flip()
    inputs = [
        normal(2, draw(1, 5), depth),
        codes(columns, blocks, block * bits // 8),
        normal(columns, blocks),
        maybe(codes(columns, -(-blocks * bits // 8))),
        None,
        maybe(normal(columns)),
    ]
    attributes = {"K": depth, "N": columns, "bits": bits, "block_size": block}
    attributes["accuracy_level"] = level
    return Case(inputs, 1, attributes, {1, 2, 3, 5}, 3e-2 if level else 1e-5)


def gather_block_quantized() -> Case:
    bits, blocks = 4 << flip(), draw(1, 4)
    inputs = [
        codes(9, blocks * 4 * bits),
        random.integers(-9, 9, (2, 3)),
        normal(9, blocks),
        maybe(codes(9, -(-blocks * bits // 8))),
    ]
    return Case(inputs, 1, {"bits": bits, "block_size": 32}, {0, 2, 3})


def skip_norm(weights: int) -> Case:
    size = draw(1, 40)
    skip = normal(*[(2, 3), (1, 3), (3,)][draw(0, 2)], size)
    rest = [maybe(normal(size)) for _ in range(weights - 1)]
    return Case([normal(2, 3, size), skip, normal(size), *rest], 4, {"epsilon": 0.1})


def quantized_lstm() -> Case:
    directions, hidden, by_column = draw(1, 2), draw(1, 9), flip()
    shape = (directions, 4 * hidden)[: 1 + by_column]
    scaling = [np.full(shape, 0.004, np.float32), np.full(shape, 128, np.uint8)] * 2
    weights = [codes(directions, depth, 4 * hidden) for depth in (5, hidden)]
    inputs = [normal(4, 2, 5), *weights, normal(directions, 8 * hidden), *[None] * 4, *scaling]
    attributes = {"hidden_size": hidden, "direction": ["forward", "bidirectional"][directions - 1]}
    return Case(inputs, 3, attributes, {1, 2, 3, 8, 9, 10, 11}, tolerance=3e-2)


def gelu(biases: int) -> Case:
    size = draw(1, 40)
    return Case([3 * normal(2, draw(1, 3), size), *(normal(size) for _ in range(biases))], 1, {})


def quick_gelu() -> Case:
    return Case([3 * normal(2, draw(1, 40))], 1, pick([{}, {"alpha": 1.0}, {"alpha": -0.5}]))


def fused_matmul(has_batch_flags: bool) -> Case:
    batch, depth = [draw(1, 3) for _ in range(draw(0, 2))], draw(1, 20)
    attributes: dict[str, Any] = {"alpha": pick([1.0, 0.3])}
    inputs = []
    for side, matrix in {"A": [draw(1, 9), depth], "B": [depth, draw(1, 9)]}.items():
        attributes[f"trans{side}"] = transposed = flip()
        rows, columns = matrix[::-1] if transposed else matrix
        if has_batch_flags and batch and flip():
            attributes[f"transBatch{side}"] = 1
            inputs.append(normal(rows, *batch, columns))
        else:
            inputs.append(normal(*pick([batch, batch, []]), rows, columns))
    return Case(inputs, 1, attributes, pick([set(), {1}]))


def window(axes: int) -> dict[str, Any]:
    ranges = {"kernel_shape": (2, 3), "strides": (1, 2), "dilations": (1, 2)}
    sizes = {name: [draw(*bounds) for _ in range(axes)] for name, bounds in ranges.items()}
    return {**sizes, "pads": [flip() for _ in range(2 * axes)]}


def fused_conv() -> Case:
    axes, groups, filters = draw(1, 2), draw(1, 2), 2 * draw(1, 9)
    attributes = {**window(axes), "group": groups}
    parameters = {"Clip": [-1.0, 2.0], "HardSigmoid": [0.3, 0.4], "LeakyRelu": [0.2]}
    if name := pick([*parameters, "", "HardSwish", "Relu", "Sigmoid", "Tanh"]):
        attributes["activation"] = name
    if name in parameters:
        attributes["activation_params"] = parameters[name]
    sizes = (
        (7 + sum(attributes["pads"][axis::axes]) - (kernel - 1) * dilation - 1) // stride + 1
        for axis, (kernel, stride, dilation) in enumerate(
            zip(*map(attributes.get, ["kernel_shape", "strides", "dilations"]), strict=True)
        )
    )
    inputs = [
        normal(2, 3 * groups, *[7] * axes),
        normal(filters, 3, *attributes["kernel_shape"]),
        maybe(normal(filters)),
        maybe(normal(2, filters, *sizes)),
    ]
    return Case(inputs, 1, attributes, {1, 2})


def fused_gemm() -> Case:
    rows, depth, columns = draw(1, 9), draw(1, 20), draw(1, 9)
    activations = {"Elu": ["alpha"], "HardSigmoid": ["alpha", "beta"], "LeakyRelu": ["alpha"]}
    activations |= {"Selu": ["alpha", "gamma"], "ThresholdedRelu": ["alpha"]}
    name = pick([*activations, "Relu", "Sigmoid", "Softplus", "Softsign", "Tanh"])
    attributes = {f"activation_{each}": draw(1, 9) / 10 for each in activations.get(name, [])}
    attributes |= {"activation": name, "alpha": pick([1.0, 0.5]), "beta": pick([1.0, 2.0])}
    attributes |= {"transA": flip(), "transB": flip()}
    a, b = normal(rows, depth), normal(depth, columns)
    c = maybe(normal(*pick([(columns,), (rows, 1), (rows, columns)])))
    inputs = [a.T if attributes["transA"] else a, b.T if attributes["transB"] else b, c]
    return Case(inputs, 1, attributes, {1, 2})


def distances() -> Case:
    depth, dtype = draw(2, 20), pick([np.float32, np.float64])
    inputs = [normal(draw(1, 9), depth).astype(dtype) for _ in range(2)]
    return Case(inputs, 1, {"metric": pick(["euclidean", "sqeuclidean"])}, {1})


def embedding(make: Callable[..., Any]) -> list[Any]:
    """The inputs that both of its ops start with. `make` gives weights of a shape."""
    batch, length, size, has_segments = draw(1, 3), draw(1, 6), draw(4, 40), flip()
    ids, segment_ids, mask = (random.integers(0, n, (batch, length), np.int32) for n in (9, 2, 2))
    return [
        ids,
        segment_ids if has_segments else None,
        *(make(rows, size) for rows in (9, 6)),
        make(2, size) if has_segments else None,
        make(size),
        make(size),
        maybe(mask),
    ]


def embed_layer_norm() -> Case:
    inputs = embedding(normal)
    batch, length = inputs[0].shape
    inputs.append(maybe(random.integers(0, 6, (pick([1, batch]), length), np.int32)))
    return Case(inputs, draw(2, 3), {"epsilon": 0.1}, {2, 3, 4, 5, 6})


def quantized_embed_layer_norm() -> Case:
    dtype = pick([np.uint8, np.int8])
    inputs = embedding(lambda *shape: codes(*shape).view(dtype))
    stored = inputs[2:7]
    inputs += [None if each is None else scales() for each in stored]
    inputs += [None if each is None else codes().view(dtype) for each in stored]
    return Case(inputs, 2, {"epsilon": 0.1}, {*range(2, 18)} - {7})


def quantized_attention() -> Case:
    case = attention()
    x, weights, bias, mask, past, _ = case.inputs
    columns, dtype = pick([(), bias.shape]), pick([np.uint8, np.int8])
    case.inputs = [
        codes(*x.shape),
        (codes(*weights.shape) // 4).view(dtype),  # Or its sums might saturate.
        bias,
        scales() / 2,
        scales(*columns) / 2,
        mask,
        maybe(codes()),
        maybe((codes(*columns) // 4).view(dtype)),
        past,
    ]
    return Case(case.inputs, case.outputs, case.attributes, {1, 2, 4, 7}, tolerance=1e-4)


def matmul_bnb4() -> Case:
    """Without transB = 0, for which ONNX Runtime's CPU kernel still transposes."""
    block, depth, columns = 16 << draw(0, 4), draw(1, 70), draw(1, 20)
    inputs = [
        normal(2, draw(1, 5), depth),
        codes(-(-depth * columns // 2)),
        normal(-(-depth * columns // block)),
    ]
    attributes = {"K": depth, "N": columns, "block_size": block, "quant_type": flip()}
    return Case(inputs, 1, attributes, pick([set(), {1, 2}]))


def conversion(quantizes: bool) -> Case:
    dtype, axis = pick([np.uint8, np.int8, np.uint16, np.int16]), draw(-3, 2)
    x = normal(2, 3, 4)
    shape = pick([(), (x.shape[axis],)])
    zero_point = (codes(*shape) // 2).astype(dtype)
    inputs = [x if quantizes else codes(*x.shape).astype(dtype), scales(*shape), maybe(zero_point)]
    return Case(inputs, 1, {"axis": axis}, {1, 2})


def quantized_conv() -> Case:
    axes, filters, channels_last = draw(1, 2), draw(1, 9), flip()
    attributes = {**window(axes), "channels_last": channels_last}
    image = codes(2, *[7] * axes, 3) if channels_last else codes(2, 3, *[7] * axes)
    weights = codes(filters, 3, *attributes["kernel_shape"]).view(np.int8) // 2
    inputs = [image, scales(), codes(), weights, scales(), np.zeros((), np.int8), 9 * scales()]
    inputs += [codes(), maybe(random.integers(-999, 999, filters, np.int32))]
    return Case(inputs, 1, attributes, {*range(1, 9)}, steps=1)


def channels_last_max_pool() -> Case:
    axes = draw(1, 2)
    image = codes(2, *[7] * axes, draw(1, 20)).view(pick([np.uint8, np.int8]))
    return Case([image], 1, window(axes))


CASES: dict[str, Callable[[], Case]] = {
    "GroupQueryAttention": group_query_attention,
    "MultiHeadAttention": multi_head_attention,
    "Attention": attention,
    "RotaryEmbedding": rotary_embedding,
    "MatMulNBits": matmul_n_bits,
    "GatherBlockQuantized": gather_block_quantized,
    "SkipLayerNormalization": lambda: skip_norm(3),
    "SkipSimplifiedLayerNormalization": lambda: skip_norm(2),
    "DynamicQuantizeLSTM": quantized_lstm,
    "Gelu": lambda: gelu(0),
    "BiasGelu": lambda: gelu(1),
    "FastGelu": lambda: gelu(flip()),
    "QuickGelu": quick_gelu,
    "FusedMatMul": lambda: fused_matmul(True),
    "TransposeMatMul": lambda: fused_matmul(False),
    "FusedConv": fused_conv,
    "FusedGemm": fused_gemm,
    "CDist": distances,
    "EmbedLayerNormalization": embed_layer_norm,
    "QEmbedLayerNormalization": quantized_embed_layer_norm,
    "QAttention": quantized_attention,
    "MatMulBnb4": matmul_bnb4,
    "QuantizeLinear": lambda: conversion(True),
    "DequantizeLinear": lambda: conversion(False),
    "QLinearConv": quantized_conv,
    "NhwcMaxPool": channels_last_max_pool,
}
