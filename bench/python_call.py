"""What a call from Python costs, beyond the same run in C++ by `sluice bench`.

usage: python bench/python_call.py    (with the packages sluice and onnx installed)
"""

import json
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import onnx
import onnx.parser
import sluice

ROUNDS = 9
SECONDS = 0.3
GRAPHS = {
    "one input": "g (float[4] x) => (float[4] y) { y = Relu(x) }",
    "three inputs, two outputs": """
        g (float[4] a, float[4] b, float[4] c) => (float[4] y, float[4] z) {
            y = Add(a, b)
            z = Mul(a, c)
        }""",
}


def cpp_us(model: Path) -> float:
    command = ["-m", "sluice", "bench", str(model), "--seconds", str(SECONDS), "--json"]
    return 1000 * float(
        json.loads(subprocess.check_output([sys.executable, *command]))["median_ms"]
    )


def python_us(model: Path) -> float:
    session = sluice.Session(model)
    feeds = {spec.name: np.ones(4, np.float32) for spec in session.get_inputs()}
    samples = []
    end = time.monotonic() + SECONDS
    while time.monotonic() < end:
        start = time.perf_counter_ns()
        session.run(None, feeds)
        samples.append(time.perf_counter_ns() - start)
    return statistics.median(samples) / 1000


def main() -> None:
    print("| model | C++, µs | Python, µs | difference |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        model = Path(folder, "model.onnx")
        for name, graph in GRAPHS.items():
            onnx.save(onnx.parser.parse_model('<opset_import: ["": 21]>' + graph), model)
            # In turns, so that the machine's drift falls on both alike.
            rounds = [(cpp_us(model), python_us(model)) for _ in range(ROUNDS)]
            cpp, python = map(statistics.median, zip(*rounds, strict=True))
            print(f"| {name} | {cpp:.1f} | {python:.1f} | {python - cpp:.1f} |")


if __name__ == "__main__":
    main()
