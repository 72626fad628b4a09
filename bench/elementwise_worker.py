"""Times NumPy or PyTorch for elementwise.py, which describes the protocol."""

import json
import statistics
import sys
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np


def operation(library: str, request: dict[str, Any], operands: list[Any]) -> Callable[[], Any]:
    module = __import__(library)
    if library == "torch":
        operands = [module.from_numpy(operand) for operand in operands]
    if request["op"] == "Sum":
        return partial(operands[0].sum, request["axis"])
    if request["op"] != "Copy":
        name = {"Mul": "multiply"}.get(request["op"], request["op"].lower())
        return partial(getattr(module, name), *operands)
    if library == "numpy":
        return partial(operands[0].copy, "C" if request["contiguous"] else "K")
    order = module.contiguous_format if request["contiguous"] else module.preserve_format
    return partial(operands[0].clone, memory_format=order)


def main() -> None:
    library, size = sys.argv[1], int(sys.argv[2])
    if library == "torch":
        __import__("torch").set_num_threads(2)
    memories = [
        np.resize(np.arange(1, period + 1, dtype=np.float32) / 64, size) for period in [251, 241]
    ]
    print("ready", flush=True)
    for line in sys.stdin:
        request = json.loads(line)
        operands = [
            np.lib.stride_tricks.as_strided(memory, shape, [4 * stride for stride in strides])
            for memory, (shape, strides) in zip(memories, request["operands"], strict=False)
        ]
        call = operation(library, request, operands)
        mean = float(call().mean())
        samples: list[float] = []
        end = time.perf_counter() + request["ms"] / 1000
        while (start := time.perf_counter()) < end or not samples:
            call()
            samples.append(time.perf_counter() - start)
        print(json.dumps({"us": 1e6 * statistics.median(samples), "mean": mean}), flush=True)


if __name__ == "__main__":
    main()
