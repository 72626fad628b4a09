"""What a call from Python costs, beyond the same run in C++ by `sluice bench`.

usage: bench/python bench/python_call.py

It rewrites its table in the manual.
"""

import statistics
import sys
import time
from pathlib import Path

import numpy as np
from harness import build_python_package, publish
from tiny_models import ROUNDS, SECONDS, cpp_us, tiny_models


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
    command = site / "sluice/bin/sluice"
    for name, model in tiny_models():
        # In turns, so that the machine's drift falls on both alike.
        rounds = [(cpp_us(command, model), python_us(model)) for _ in range(ROUNDS)]
        cpp, python = map(statistics.median, zip(*rounds, strict=True))
        rows.append([name, *(f"{us:.1f}" for us in [cpp, python, python - cpp])])
    publish("python_call", rows, to_docs=True)


if __name__ == "__main__":
    main()
