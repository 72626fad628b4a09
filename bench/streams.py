"""Sluice against ONNX Runtime on one thread, from Python, with a new length in every request.

usage: bench/python bench/streams.py [--docs] [--rounds N] [NAME...]

The two take turns of a few requests or tokens, and must agree.
"""

import argparse
import random
import statistics
import sys
import time
import timeit
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
from harness import ROOT, bold, build_python_package, publish
from models import Feeds, model_path, sentence
from stream_models import stream_model_path

STEPS_IN_A_TURN = 24
LENGTHS = range(9, 129)
PROMPT, TOKENS, HEAD_SIZE = 32, 96, 64


def onnxruntime_session(path: Path) -> Any:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = 3
    return onnxruntime.InferenceSession(path, options)


def letters(length: int) -> Any:
    return np.random.default_rng(length).integers(3, 30, (1, length))


def arabic(length: int) -> Feeds:
    ids = letters(length)
    return {"char_inputs": ids, "diac_inputs": 0 * ids, "input_lengths": np.array([length])}


def hebrew(length: int) -> Feeds:
    return {"input_1": letters(length).astype(np.float32)}


def requests(feeds_of: Callable[[int], Feeds], session: Any) -> Iterator[Any]:
    lengths = list(LENGTHS)
    random.Random(0).shuffle(lengths)
    for feeds in [feeds_of(length) for length in [8, *lengths]]:
        yield session.run(None, feeds)[0]


def prompt() -> list[int]:
    return [int(token) for token in np.random.default_rng(0).integers(1000, 20000, PROMPT)]


def decode_on_sluice(session: Any) -> Iterator[int]:
    from generate import generate

    tokens: Iterator[int] = generate(session, HEAD_SIZE, prompt(), TOKENS + 1)
    return tokens


def decode_on_onnxruntime(session: Any, in_place: bool) -> Iterator[int]:
    """Its own attention op can keep a cache in place too. Other caches stay in its tensors."""
    from onnxruntime import OrtValue

    names = [spec.name for spec in session.get_outputs()]
    caches = {
        spec.name: OrtValue.ortvalue_from_numpy(
            np.zeros((1, spec.shape[1], in_place * (PROMPT + TOKENS), HEAD_SIZE), np.float32)
        )
        for spec in session.get_inputs()[2:]
    }
    binding = session.io_binding()
    tokens, length = prompt(), 0
    for _ in range(TOKENS + 1):
        length += len(tokens)
        binding.bind_cpu_input("input_ids", np.array([tokens], np.int64))
        binding.bind_cpu_input("attention_mask", np.ones((1, length), np.int64))
        if length == PROMPT or not in_place:
            for name, cache in caches.items():
                binding.bind_ortvalue_input(name, cache)
            for name in names:
                past = name.replace("present", "past_key_values")
                if in_place and past in caches:
                    binding.bind_ortvalue_output(name, caches[past])
                else:
                    binding.bind_output(name)
        binding.bind_output("logits")
        session.run_with_iobinding(binding)
        logits, *presents = binding.get_outputs()
        for name, present in zip(names[1:], presents, strict=True):
            caches[name.replace("present", "past_key_values")] = present
        tokens = [int(logits.numpy()[0, -1].argmax())]
        yield tokens[0]


@dataclass(frozen=True)
class Stream:
    """Its first step loads the weights, and is not timed."""

    title: str
    path: Callable[[], Path]
    steps: int
    ours: Callable[[Any], Iterator[Any]]
    theirs: Callable[[Any], Iterator[Any]]
    tolerance: float | None  # A share of the largest value. None where rounding steers the tokens.


def _of_requests(
    title: str, path: Callable[[], Path], feeds_of: Callable[[int], Feeds], tolerance: float = 1e-4
) -> Stream:
    return Stream(
        title,
        path,
        len(LENGTHS),
        partial(requests, feeds_of),
        partial(requests, feeds_of),
        tolerance,
    )


def _of_tokens(title: str, name: str, in_place: bool, tolerance: float | None = 0) -> Stream:
    theirs = partial(decode_on_onnxruntime, in_place=in_place)
    return Stream(
        title, partial(stream_model_path, name), TOKENS, decode_on_sluice, theirs, tolerance
    )


STREAMS = {
    "minilm": _of_requests("MiniLM", partial(model_path, "minilm"), sentence),
    "minilm_int8": _of_requests(
        "MiniLM, dynamic int8", partial(model_path, "minilm_int8"), sentence, tolerance=0.25
    ),
    "tashkeel": _of_requests("a GRU tagger", partial(stream_model_path, "tashkeel"), arabic),
    "nakdimon": _of_requests("LSTMs as Loop", partial(stream_model_path, "nakdimon"), hebrew),
    "distilgpt2": _of_tokens("DistilGPT-2", "distilgpt2_decoder", in_place=False),
    "smollm2_plain": _of_tokens("SmolLM2, plain export", "smollm2_plain", in_place=False),
    "smollm2_fp32": _of_tokens("SmolLM2, float32", "smollm2_fp32", in_place=True),
    "smollm2_int4": _of_tokens("SmolLM2, int4", "smollm2_int4", in_place=True, tolerance=None),
}


def bytes_per_ms() -> float:
    """What one thread reads from memory."""
    memory = np.ones(1 << 27, np.int32)
    return memory.nbytes / (1000 * statistics.median(timeit.repeat(memory.max, number=1)))


def race(stream: Stream) -> dict[str, float]:
    """Milliseconds a step, in new sessions that have seen none of its lengths."""
    import sluice

    session = sluice.Session(stream.path(), threads=1, onednn=True)
    steps = {
        "ours": stream.ours(session),
        "theirs": stream.theirs(onnxruntime_session(stream.path())),
    }
    for side in steps.values():
        next(side)
    seconds = dict.fromkeys(steps, 0.0)
    results: dict[str, list[Any]] = {name: [] for name in steps}
    planned_before = session.cache_stats().planning_ms
    for _ in range(stream.steps // STEPS_IN_A_TURN):
        for name, side in steps.items():
            start = time.perf_counter()
            results[name] += islice(side, STEPS_IN_A_TURN)
            seconds[name] += time.perf_counter() - start
    for ours, theirs in zip(*results.values(), strict=True):
        error = np.abs(ours - theirs).max()
        if stream.tolerance is not None and error > stream.tolerance * np.abs(theirs).max():
            sys.exit(f"{stream.title}: a step differs from ONNX Runtime's by {error}")
    planning_ms = session.cache_stats().planning_ms - planned_before
    return {
        **{name: 1000 * total / stream.steps for name, total in seconds.items()},
        "planning": planning_ms / stream.steps,
        "reading": session.cache_stats().packed_weight_bytes / bytes_per_ms(),
    }


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("names", nargs="*", default=list(STREAMS))
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--docs", action="store_true", help="writes docs/performance.md")
    arguments = parser.parse_args()
    sys.path += [str(build_python_package()), str(ROOT / "examples/generate")]
    import onnx

    header = ["model", "ONNX Runtime, ms", "Sluice, ms", "speed-up", "planning, ms"]
    header.append("planning for each node, µs")
    tables = {"new_lengths": [header], "decoding": [[*header, "share of memory bandwidth"]]}
    for stream in map(STREAMS.__getitem__, arguments.names):
        rounds = [race(stream) for _ in range(arguments.rounds)]
        ours, theirs, planning, reading = (
            statistics.median(r[key] for r in rounds) for key in rounds[0]
        )
        nodes = len(onnx.load(stream.path(), load_external_data=False).graph.node)
        row = [stream.title, f"{theirs:.2f}", f"{ours:.2f}", bold(theirs / ours)]
        row += [f"{planning:.2f}", f"{1000 * planning / nodes:.2f}"]
        if stream.ours is decode_on_sluice:
            tables["decoding"].append([*row, f"{reading / ours:.0%}"])
        else:
            tables["new_lengths"].append(row)
        print(*row, file=sys.stderr)
    for name, rows in tables.items():
        if len(rows) > 1:
            publish(name, rows, arguments.docs)


if __name__ == "__main__":
    main()
