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
from harness import SCRATCH, Figures, Worker, build, interleave, run_json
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
        turns, found = {}, {}
        for name, start in contenders.items():
            worker = stack.enter_context(start(model_path(model), threads))
            found[name] = worker.ask(first)
            difference = abs(np.load(outputs)["first"] - expected).max()
            found[name]["error"] = float(difference / abs(expected).max())
            worker.pin(threads)
            turns[name] = partial(worker.ask, {"ms": 10})
        for name, warm in interleave(turns, rounds).items():
            found[name]["ms"] = warm["ms"]
    print(model, threads, {name: round(found[name]["ms"], 3) for name in found}, file=sys.stderr)
    return found


def cells(figures: Figures) -> list[str]:
    return [f"{figures['ms']:.3g}", f"{figures['error']:.0e}".replace("e-0", "e-")]


def headings(*names: str) -> list[str]:
    return [heading for name in names for heading in [f"{name}, ms", "error"]]


def bold(ratio: float) -> str:
    return f"**{ratio:.2f}**"
