"""Times a model on a peer. engines.py describes the protocol.

usage: peer_worker.py MODEL THREADS ENGINE

ENGINE is onnxruntime, openvino (held to float32), openvino_default, tensorflow_on or
tensorflow_off.
"""

import importlib
import json
import os
import statistics
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

# Takes the feeds, and returns the call that gives the first output for them.
Binder = Callable[[dict[str, Any]], Callable[[], Any]]


def load_onnxruntime(onnxruntime: Any, path: str, threads: int) -> Binder:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    session = onnxruntime.InferenceSession(path, options)
    return lambda feeds: lambda: session.run(None, feeds)[0]


def load_openvino(openvino: Any, path: str, threads: int, in_float32: bool) -> Binder:
    """Compiles for the shapes at hand and sets the inputs once, which is OpenVINO at its best."""
    options = {
        "INFERENCE_NUM_THREADS": threads,
        **({"INFERENCE_PRECISION_HINT": "f32"} if in_float32 else {}),
        "PERFORMANCE_HINT": "LATENCY",
        "ENABLE_CPU_PINNING": False,
    }

    def bind(feeds: dict[str, Any]) -> Callable[[], Any]:
        core = openvino.Core()
        model = core.read_model(path)
        model.reshape({name: list(value.shape) for name, value in feeds.items()})
        request = core.compile_model(model, "CPU", options).create_infer_request()
        request.infer(feeds)
        return lambda: request.infer(share_outputs=True)[0]

    return bind


def load_tensorflow(translation: Any, path: str, threads: int) -> Binder:
    return lambda feeds: translation.bind(path, threads, feeds)


def memory_mb(field: str) -> float:
    words = Path("/proc/self/status").read_text().split()
    return int(words[words.index(field) + 1]) / 1024


def time_ms(call: Callable[[], Any]) -> float:
    start = time.perf_counter()
    call()
    return 1000 * (time.perf_counter() - start)


def main() -> None:
    path, threads, engine = sys.argv[1:]
    os.environ["TF_ENABLE_ONEDNN_OPTS"] = str(int(engine.endswith("_on")))
    os.environ["TF_CPP_MIN_LOG_LEVEL"] = "3"
    loaders: dict[str, tuple[str, Callable[[Any, str, int], Binder]]] = {
        "onnxruntime": ("onnxruntime", load_onnxruntime),
        "openvino": ("openvino", partial(load_openvino, in_float32=engine == "openvino")),
        "tensorflow": ("as_tensorflow", load_tensorflow),
    }
    module, load = loaders[engine.split("_")[0]]
    sys.modules["openvino_telemetry"] = None  # type: ignore[assignment]  # It would report usage.
    library = importlib.import_module(module)
    idle_mb, start = memory_mb("VmRSS:"), time.perf_counter()
    bind = load(library, path, int(threads))
    load_ms = 1000 * (time.perf_counter() - start)
    print("ready", flush=True)

    for request in map(json.loads, sys.stdin):
        if "inputs" in request:
            feeds = dict(np.load(request["inputs"]))
            start = time.perf_counter()
            run = bind(feeds)
            load_ms += 1000 * (time.perf_counter() - start)
        figures = {"load_ms": load_ms, "first_ms": time_ms(run)}
        samples, end = [], time.perf_counter() + request["ms"] / 1000
        while time.perf_counter() < end:
            samples.append(time_ms(run))
        if samples:
            figures["ms"] = statistics.median(samples)
        figures["peak_mb"] = memory_mb("VmHWM:") - idle_mb
        if "outputs" in request:
            np.savez(request["outputs"], first=run())
        print(json.dumps(figures), flush=True)


if __name__ == "__main__":
    main()
