"""Times several engines on one model, in turns, and measures the error of each."""

import statistics
import sys
from collections.abc import Callable, Collection, Mapping
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Any

import engines
import numpy as np
from harness import SCRATCH, Figures, Worker, bold, build, run_json
from models import Feeds, model_path
from overview import APART

Start = Callable[[Path, int], Worker]
Results = dict[tuple[str, int], dict[str, Figures]]  # By model and threads, then by engine.

PEERS: dict[str, Start] = {
    "ONNX Runtime": partial(engines.peer, "onnxruntime"),
    "OpenVINO": partial(engines.peer, "openvino"),
}
OPENVINO_BY_DEFAULT: Start = partial(engines.peer, "openvino_default")


def ours(side: str, precision: str = "high", variant: str = "mkl_threadpool") -> Start:
    return partial(engines.sluice, variant, side, precision=precision)


def has_bfloat16() -> bool:
    info = run_json(build("//cli:sluice", "mkl_threadpool"), "info", "--json")
    return info["cpu_class"] in ["avx512_bf16", "amx"]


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


def speedup(of: dict[str, Figures], ours: str, peers: Collection[str]) -> float:
    return min(of[peer]["ms"] for peer in peers) / of[ours]["ms"]


def speed_table(
    results: Results, peers: dict[str, str], ours: dict[str, str], off: str | None = None
) -> list[list[object]]:
    """The dicts give each heading's engine. The last of `ours` is compared with the others."""
    shown = peers | ours
    *_, sluice = ours.values()
    header = ["model", "threads", *(f"{heading}, ms" for heading in shown), "speed-up"]
    rows: list[list[object]] = [[*header, *(["gain from oneDNN"] if off else [])]]
    for key, of in results.items():
        times = (f"{of[engine]['ms']:.3g}" for engine in shown.values())
        gain = [f"{speedup(of, sluice, [off]):.2f}"] if off else []
        rows.append([*key, *times, bold(speedup(of, sluice, peers.values())), *gain])
    return rows


def print_mean(results: Results, ours: str, peers: Collection[str]) -> None:
    speedups = [speedup(of, ours, peers) for (model, _), of in results.items() if model != APART]
    if speedups:
        print(f"\ngeometric mean of the speed-ups: {statistics.geometric_mean(speedups):.2f}")


def error_table(results: Results, shown: dict[str, str]) -> list[list[object]]:
    """Each engine's largest error on any number of threads."""
    rows: list[list[object]] = [["model", *shown]]
    for model in dict.fromkeys(model for model, _ in results):
        runs = [of for (name, _), of in results.items() if name == model]
        errors = (max(of[engine]["error"] for of in runs) for engine in shown.values())
        rows.append([model, *map(short_error, errors)])
    return rows


def short_error(error: float) -> str:
    return f"{error:.0e}".replace("e-0", "e-")
