"""Warm latency of quantised files at batch 1, beside each peer at its best, at 1 and 2 threads.

usage: bench/python bench/int8.py [--quick] [CASE...]

Without arguments it rewrites its table in docs/performance.md.
"""

import sys
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from pathlib import Path

import engines
import numpy as np
import onnxruntime
from harness import SCRATCH, Figures, Worker, interleave, publish
from models import Feeds, model_path, photos, sentence

# The quantised file, its float original, and the inputs.
CASES: dict[str, tuple[str, str, Callable[[], Feeds]]] = {
    "ResNet-50, QDQ": ("resnet50_qdq_int8", "resnet50", photos),
    "MobileNetV2, QDQ": ("mobilenetv2_qdq_int8", "mobilenetv2", photos),
    "MiniLM-128, dynamic": ("minilm_int8", "minilm", partial(sentence, 128)),
    "ResNet-18, QOperator": ("resnet18_qoperator_int8", "resnet18", photos),
}
PEERS: dict[str, Callable[[Path, int], Worker]] = {
    "ONNX Runtime": partial(engines.peer, "onnxruntime"),
    "OpenVINO, float32": partial(engines.peer, "openvino"),
    "OpenVINO, default": partial(engines.peer, "openvino_default"),
}
OURS: dict[str, Callable[[Path, int], Worker]] = {
    side: partial(engines.sluice, "mkl_threadpool", side) for side in ["on", "off"]
}


def measure(case: str, threads: int, rounds: int) -> dict[str, Figures]:
    """Each engine's `ms`, and its `error`: the root mean square, as a share of the original's."""
    model, original, make_feeds = CASES[case]
    feeds = make_feeds()
    expected = onnxruntime.InferenceSession(model_path(original)).run(None, feeds)[0]
    outputs = Path(SCRATCH.name, "outputs.npz")
    first = {"inputs": engines.saved(feeds), "outputs": outputs, "ms": 100}
    with ExitStack() as stack:
        turns, errors = {}, {}
        for name, start in (PEERS | OURS).items():
            if name.startswith("OpenVINO") and "QOperator" in case:
                continue  # It refuses the file.
            worker = stack.enter_context(start(model_path(model), threads))
            worker.ask(first)
            worker.pin(threads)
            error = np.linalg.norm(np.load(outputs)["first"] - expected) / np.linalg.norm(expected)
            errors[name] = float(error)
            turns[name] = partial(worker.ask, {"ms": 10})
        warm = interleave(turns, rounds)
    return {name: {"ms": warm[name]["ms"], "error": errors[name]} for name in warm}


def row(case: str, threads: int, rounds: int) -> list[object]:
    found = measure(case, threads, rounds)
    cells = [
        f"{found[name]['ms']:.3g} ms; {found[name]['error']:.3f}" if name in found else "refused"
        for name in PEERS | OURS
    ]
    fastest = min(found[name]["ms"] for name in PEERS if name in found)
    return [case, threads, *cells, f"**{fastest / found['on']['ms']:.2f}**"]


def main() -> None:
    rounds = 7 if "--quick" in sys.argv else 41
    cases = [word for word in sys.argv[1:] if word != "--quick"] or CASES
    rows = [row(case, threads, rounds) for case in cases for threads in [1, 2]]
    header: list[object] = ["model", "threads", *PEERS, *OURS, "speed"]
    publish("int8", [header, *rows], to_docs=len(sys.argv) == 1)


if __name__ == "__main__":
    main()
