"""The loads of load.cc, on ONNX Runtime. A cap of 0 leaves it its default threads."""

import itertools
import json
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
import onnxruntime


def load(path: str, threads: int) -> tuple[Any, dict[str, Any]]:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    session = onnxruntime.InferenceSession(path, options)
    random = np.random.default_rng(0)
    feeds = {
        spec.name: random.standard_normal(
            [size if isinstance(size, int) else 1 for size in spec.shape], np.float32
        )
        for spec in session.get_inputs()
    }
    return session, feeds


def main() -> None:
    _budget, cap, sessions, callers, period_ms, duration_ms = map(int, sys.argv[1:7])
    groups = [[load(path, cap) for path in sys.argv[7:]] for _ in range(sessions)]

    def call(caller: int, seconds: float) -> list[float]:
        latencies: list[float] = []
        end = time.perf_counter() + seconds
        while (start := time.perf_counter()) < end:
            for session, feeds in groups[caller % sessions]:
                session.run(None, feeds)
            latencies.append(1000 * (time.perf_counter() - start))
            if period_ms:
                time.sleep(period_ms / 1000)
        return latencies

    def measure(seconds: float) -> list[float]:
        count = sessions * callers
        with ThreadPoolExecutor(count) as pool:
            return list(itertools.chain(*pool.map(call, range(count), [seconds] * count)))

    measure(0.3)
    cpu, wall = time.process_time(), time.perf_counter()
    latencies = measure(duration_ms / 1000)
    cpu, wall = time.process_time() - cpu, time.perf_counter() - wall
    figures = {
        "median_ms": np.median(latencies),
        "p99_ms": np.percentile(latencies, 99, method="inverted_cdf"),
        "runs_per_s": len(latencies) / wall,
        "cpu_ms_per_run": 1000 * cpu / len(latencies),
        "cores_busy": cpu / wall,
    }
    print(json.dumps(figures))


if __name__ == "__main__":
    main()
