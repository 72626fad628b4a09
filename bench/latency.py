"""Warm latency at batch 1, beside ONNX Runtime, at 1 and 2 threads.

usage: bench/python bench/latency.py [MODEL...]
"""

import sys
from functools import partial

from harness import build, interleave, onnxruntime, print_header, print_row, run_json
from models import model_path

ROUNDS = 5
SECONDS = 0.7
BUILDS = [("mkl", "on"), ("mkl_threadpool", "on"), ("mkl_threadpool", "off")]
PEER = "ONNX Runtime"


def main() -> None:
    binaries = {
        f"`{variant}`, {on}": (build("//cli:sluice", variant), on) for variant, on in BUILDS
    }
    print_header(["model", "threads", PEER, *binaries])
    for name in sys.argv[1:] or ["resnet18", "resnet50"]:
        model = model_path(name)
        for threads in [1, 2]:
            options = ["--json", "--seconds", SECONDS, "--threads", threads]
            contenders = {
                label: partial(run_json, binary, "bench", model, *options, "--onednn", on)
                for label, (binary, on) in binaries.items()
            }
            contenders[PEER] = partial(onnxruntime, 0, threads, 1, 1, 0, int(1000 * SECONDS), model)
            times = {key: got["median_ms"] for key, got in interleave(contenders, ROUNDS).items()}
            ours = [f"{times[key]:.1f} ms ({times[key] / times[PEER]:.2f})" for key in binaries]
            print_row([name, threads, f"{times[PEER]:.1f} ms", *ours])


if __name__ == "__main__":
    main()
