"""Compares the ops of com.microsoft for language models with ONNX Runtime's, on random nodes.

usage: bench/python bench/check_vendor_ops.py [ROUNDS]
"""

import sys
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import onnx
from harness import build_python_package
from onnx import helper, numpy_helper

random = np.random.default_rng(0)


@dataclass
class Case:
    inputs: list[Any]  # None for one that is left out.
    outputs: int
    attributes: dict[str, Any]
    constants: set[int] = field(default_factory=set)
    tolerance: float = 1e-5


def draw(least: int, most: int) -> int:
    return int(random.integers(least, most + 1))


def flip() -> int:
    return draw(0, 1)


def normal(*shape: int) -> Any:
    return random.standard_normal(shape, np.float32)


def maybe(value: Any) -> Any:
    return value if flip() else None


def codes(*shape: int) -> Any:
    return random.integers(0, 256, shape, np.uint8)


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
}


def model_of(op: str, case: Case) -> tuple[bytes, dict[str, Any]]:
    names = ["" if value is None else f"x{i}" for i, value in enumerate(case.inputs)]
    given = {name: value for name, value in zip(names, case.inputs, strict=True) if name}
    feeds = {name: value for name, value in given.items() if int(name[1:]) not in case.constants}
    outputs = [f"y{i}" for i in range(case.outputs)]
    graph = helper.make_graph(
        [helper.make_node(op, names, outputs, domain="com.microsoft", **case.attributes)],
        op,
        [
            helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(x.dtype), x.shape)
            for name, x in feeds.items()
        ],
        [helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, None) for name in outputs],
        [numpy_helper.from_array(x, name) for name, x in given.items() if name not in feeds],
    )
    opsets = [helper.make_opsetid("", 21), helper.make_opsetid("com.microsoft", 1)]
    return helper.make_model(graph, opset_imports=opsets, ir_version=10).SerializeToString(), feeds


def verdict(op: str, case: Case) -> str:
    import onnxruntime
    import sluice

    onnxruntime.set_default_logger_severity(4)
    model, feeds = model_of(op, case)
    try:
        expected = onnxruntime.InferenceSession(model).run(None, feeds)
    except Exception:  # Its exceptions have no other base.
        return "refused by ONNX Runtime"
    actual = sluice.Session(model).run(None, feeds)
    for index, (ours, theirs) in enumerate(zip(actual, expected, strict=True)):
        limit = case.tolerance * max(1, np.abs(theirs).max())
        if ours.shape != theirs.shape or not np.abs(ours - theirs).max() <= limit:
            shapes = [getattr(value, "shape", None) for value in case.inputs]
            print(f"{op}, output {index}: {case.attributes} {shapes}", file=sys.stderr)
            return "different"
    return "equal"


def main() -> None:
    rounds = int(sys.argv[1]) if sys.argv[1:] else 300
    sys.path.append(str(build_python_package()))
    failed = False
    for op, make in CASES.items():
        verdicts = Counter(verdict(op, make()) for _ in range(rounds))
        print(op, dict(verdicts))
        failed |= verdicts["different"] > 0 or verdicts["equal"] == 0
    sys.exit(failed)


if __name__ == "__main__":
    main()
