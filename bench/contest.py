"""Times several engines on one model, in turns, and measures the error of each."""

import os
import sys
from collections.abc import Callable, Mapping
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Any

import engines
import numpy as np
from harness import SCRATCH, Figures, Worker, build, run_json
from models import Feeds, model_path

Start = Callable[[Path, int], Worker]

PEERS: dict[str, Start] = {
    "ONNX Runtime": partial(engines.peer, "onnxruntime"),
    "OpenVINO": partial(engines.peer, "openvino"),
}
OPENVINO_BY_DEFAULT: Start = partial(engines.peer, "openvino_default")


def ours(side: str, precision: str = "high", variant: str = "mkl_threadpool") -> Start:
    return partial(engines.sluice, variant, side, precision=precision)


def cpu_class() -> str:
    """Also prints it, with any cap."""
    found: str = run_json(build("//cli:sluice", "mkl_threadpool"), "info", "--json")["cpu_class"]
    print(f"CPU class: {found}; ONEDNN_MAX_CPU_ISA: {os.getenv('ONEDNN_MAX_CPU_ISA', 'unset')}")
    return found


def steady_medians(times: Any) -> Any:
    """Of each column, once each row is scaled for how slow all of it was.

    A machine that has two speeds would otherwise put one median at each.
    """
    slowness = np.median(times / np.median(times, axis=0), axis=1, keepdims=True)
    return np.median(times / slowness, axis=0) * np.quantile(slowness, 0.25)


def measure(
    model: str,
    feeds: Feeds,
    expected: Any,
    contenders: Mapping[str, Start],
    threads: int,
    rounds: int,
) -> dict[str, Figures]:
    """Each engine's first answer, with its warm `ms` and its `error`, as a share of the largest."""
    outputs = Path(SCRATCH.name, "outputs.npz")
    first = {"inputs": engines.saved(feeds), "outputs": outputs, "ms": 100}
    with ExitStack() as stack:
        workers, found = [], {}
        for name, start in contenders.items():
            worker = stack.enter_context(start(model_path(model), threads))
            found[name] = worker.ask(first)
            difference = abs(np.load(outputs)["first"] - expected).max()
            found[name]["error"] = float(difference / abs(expected).max())
            worker.pin(threads)
            workers.append(worker)
        times = [[worker.ask({"ms": 10})["ms"] for worker in workers] for _ in range(rounds)]
    for name, ms in zip(found, steady_medians(np.array(times)), strict=True):
        found[name]["ms"] = float(ms)
    print(model, threads, {name: round(found[name]["ms"], 3) for name in found}, file=sys.stderr)
    return found


def cells(figures: Figures) -> list[str]:
    return [f"{figures['ms']:.3g}", f"{figures['error']:.0e}".replace("e-0", "e-")]


def headings(*names: str) -> list[str]:
    return [heading for name in names for heading in [f"{name}, ms", "error"]]


def bold(ratio: float) -> str:
    return f"**{ratio:.2f}**"
