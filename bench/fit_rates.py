"""Refits the rates by which kernels are placed, for this class of CPU, and rewrites their tables.

usage: [ONEDNN_MAX_CPU_ISA=AVX2|AVX512_CORE_VNNI] bench/python bench/fit_rates.py

The variable holds both back ends to a lesser class. It times every candidate of every step of some
models, as `sluice tune` does, and finds the rates that explain each kernel's times best.
"""

import re
import sys
import tempfile
from collections import defaultdict
from pathlib import Path
from typing import Any

import engines
import generated
import numpy as np
from harness import ROOT, build, print_header, print_row, run_json
from models import MODELS, STUDIED, Feeds, model_path, photos, sentence
from scipy import optimize

TABLES = {"avx2": "kAvx2", "avx512": "kAvx512", "avx512_bf16": "kAvx512Bf16", "amx": "kAmx"}
SECONDS_FOR_A_ROUND = 0.3
MOST_TRIES = 3
QUIET = 1.15
NOISE = 0.1

# Of a flop, an element, a byte of weights, a byte of data and a call. Where the times do not tell
# the parts apart, these keep one from being taken for free.
TYPICAL_NS = [0.01, 0.1, 0.03, 0.03, 4000]
TYPICAL_SPREAD = [4, 6, 2, 2, 2]


def workloads(folder: Path) -> list[tuple[Path, Feeds]]:
    photographic = [
        "resnet18",
        "resnet50",
        "mobilenetv2",
        "resnet50_qdq_int8",
        "mobilenetv2_qdq_int8",
    ]
    return [
        *((model_path(name), photos()) for name in photographic + STUDIED),
        *((model_path(name), sentence(n)) for name in ["minilm", "minilm_int8"] for n in [16, 128]),
        *((model_path(name), MODELS[name].samples()[0]) for name in ["piper", "ranking"]),
        (folder / "single_ops.onnx", generated.single_ops(folder / "single_ops.onnx")),
        (folder / "recurrent.onnx", generated.recurrent_layers(folder / "recurrent.onnx")),
    ]


def fit(loads: Any, ns: Any) -> tuple[Any, Any]:
    """The nanoseconds of a unit of each part, and by what factor each time is missed."""
    # A long step matters more, but a short one must not be lost.
    importance = (ns / np.median(ns)) ** 0.15

    def misses(logarithms: Any) -> Any:
        return np.log(loads @ np.exp(logarithms) / ns)

    def residuals(logarithms: Any) -> Any:
        surprise = (logarithms - np.log(TYPICAL_NS)) / np.log(TYPICAL_SPREAD)
        return np.concatenate([importance * misses(logarithms) / NOISE, surprise])

    best = optimize.least_squares(residuals, np.log(TYPICAL_NS), loss="soft_l1").x
    return np.exp(best) * loads.any(axis=0), np.exp(abs(misses(best)))


def rewrite(backend: str, cpu_class: str, kernel: str, costs: Any) -> None:
    rates = ", ".join(f"{float(f'{1 / cost:.3g}'):g}" if cost else "0" for cost in costs[:-1])
    path = ROOT / f"kernels/{backend}/rates.cc"
    row = rf'(?s)(auto {TABLES[cpu_class]} = .*?\{{"{kernel}", )[^\n]*'
    numbers = f"{{{rates}}}, {float(f'{costs[-1]:.2g}'):g}}},"
    path.write_text(re.sub(row, lambda found: found[1] + numbers, path.read_text(), count=1))


def measure(work: list[tuple[Path, Feeds]]) -> list[Any]:
    """A model that met a busy machine is timed again. All times are scaled to the quietest."""
    worker = build("//bench:rates_worker", "mkl_threadpool")
    results: list[Any] = [{"yardstick_ns": np.inf}] * len(work)
    quietest = np.inf
    for _ in range(MOST_TRIES):
        for index, (model, feeds) in enumerate(work):
            if results[index]["yardstick_ns"] < QUIET * quietest:
                continue
            print("timing", model.stem, file=sys.stderr)
            found = run_json(worker, model, engines.saved(feeds), SECONDS_FOR_A_ROUND)
            results[index] = min(results[index], found, key=lambda each: each["yardstick_ns"])
            quietest = min(quietest, found["yardstick_ns"])
    for result in results:
        for time in result["times"]:
            time["ns"] *= quietest / result["yardstick_ns"]
    return results


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        results = measure(workloads(Path(folder)))
    times = defaultdict(list)
    for time in (time for result in results for time in result["times"]):
        # What is priced apart, such as quantising, must leave enough to tell the rest by.
        if time["unrated_ns"] < time["ns"] / 2:
            times[time["backend"], time["kernel"]].append(time)

    cpu_class = results[0]["cpu_class"]
    print(f"CPU class: {cpu_class}")
    print_header(["back end", "kernel", "times", "median error"])
    for (backend, kernel), of in sorted(times.items()):
        # A stock kernel's call is too short to measure. Fitted, it would price tiny layers wrongly.
        loads = np.array([[*time["load"], backend == "onednn"] for time in of])
        costs, misses = fit(loads, np.array([time["ns"] - time["unrated_ns"] for time in of]))
        rewrite(backend, cpu_class, kernel, costs)
        print_row([backend, kernel, len(of), f"{np.median(misses) - 1:.0%}"])


if __name__ == "__main__":
    main()
