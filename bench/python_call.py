"""What a call from Python costs, beyond the same run in C++ by `sluice bench`.

usage: bench/python bench/python_call.py

It rewrites its table in the manual.
"""

import statistics
import sys
import time
from pathlib import Path

import numpy as np
import onnx
import onnx.parser
from harness import SCRATCH, build_python_package, publish, run_json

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


def cpp_us(site: Path, model: Path) -> float:
    figures = run_json(site / "sluice/bin/sluice", "bench", model, "--seconds", SECONDS, "--json")
    return 1000 * float(figures["median_ms"])


def python_us(model: Path) -> float:
    import sluice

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
    site = build_python_package()
    sys.path.append(str(site))
    rows = [["model", "from C++, µs", "from Python, µs", "difference, µs"]]
    model = Path(SCRATCH.name, "model.onnx")
    for name, graph in GRAPHS.items():
        onnx.save(onnx.parser.parse_model('<opset_import: ["": 21]>' + graph), model)
        # In turns, so that the machine's drift falls on both alike.
        rounds = [(cpp_us(site, model), python_us(model)) for _ in range(ROUNDS)]
        cpp, python = map(statistics.median, zip(*rounds, strict=True))
        rows.append([name, *(f"{us:.1f}" for us in [cpp, python, python - cpp])])
    publish("python_call", rows, to_docs=True)


if __name__ == "__main__":
    main()
