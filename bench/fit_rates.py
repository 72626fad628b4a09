"""Refits the rates by which kernels are placed, for this class of CPU, and rewrites their tables.

usage: [ONEDNN_MAX_CPU_ISA=AVX2|AVX512_CORE_VNNI] bench/python bench/fit_rates.py

The variable holds both back ends to a lesser class. It times every candidate of every step of some
models, as `sluice tune` does, and finds the rates that explain each kernel's times best.
"""

import itertools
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

TABLES = {"avx2": "kAvx2", "avx512": "kAvx512", "avx512_bf16": "kAvx512Bf16", "amx": "kAmx"}
SECONDS_FOR_A_ROUND = 0.3
FEWEST_TIMES = 4
LARGEST_SHARE_IGNORED = 0.03


def workloads(folder: Path) -> list[tuple[Path, Feeds]]:
    photographic = ["resnet18", "resnet50", "mobilenetv2", "resnet50_qdq_int8", "mobilenetv2_qdq_int8"]
    return [
        *((model_path(name), photos()) for name in photographic + STUDIED),
        *((model_path(name), sentence(n)) for name in ["minilm", "minilm_int8"] for n in [16, 128]),
        *((model_path(name), MODELS[name].samples()[0]) for name in ["piper", "ranking"]),
        (folder / "single_ops.onnx", generated.single_ops(folder / "single_ops.onnx")),
    ]


def fit(loads: Any, ns: Any) -> tuple[Any, Any]:
    """The nanoseconds of a unit of each part, none below 0, and the relative error of each time."""
    shares = loads / ns[:, None]
    # A long step matters more, but a short one must not be lost.
    importance = ns**0.25
    best: tuple[float, Any] = (np.inf, None)
    for used in map(np.array, itertools.product([False, True], repeat=loads.shape[1])):
        if not used.any() or used.sum() > len(ns) / 2 or not shares[:, used].any(axis=0).all():
            continue
        costs, weights = np.zeros(len(used)), importance
        for _ in range(8):  # Towards the least absolute error, which outliers hardly move.
            costs[used] = np.linalg.lstsq(shares[:, used] * weights[:, None], weights)[0]
            misses = abs(shares @ costs - 1)
            weights = importance / np.sqrt(np.maximum(misses, 0.03))
        # A further part has to earn its place.
        score = np.average(misses, weights=importance**2) * (1 + LARGEST_SHARE_IGNORED * used.sum())
        if (costs >= 0).all() and score < best[0]:
            best = (score, costs)
    return best[1], abs(shares @ best[1] - 1)


def rewrite(backend: str, cpu_class: str, kernel: str, costs: Any) -> None:
    rates = ", ".join(f"{float(f'{1 / cost:.3g}'):g}" if cost else "0" for cost in costs[:-1])
    path = ROOT / f"kernels/{backend}/rates.cc"
    row = rf'(?s)(auto {TABLES[cpu_class]} = .*?\{{"{kernel}", )[^\n]*'
    numbers = f"{{{rates}}}, {float(f'{costs[-1]:.2g}'):g}}},"
    path.write_text(re.sub(row, lambda found: found[1] + numbers, path.read_text(), count=1))


def main() -> None:
    worker = build("//bench:rates_worker", "mkl_threadpool")
    times = defaultdict(list)
    with tempfile.TemporaryDirectory() as folder:
        for model, feeds in workloads(Path(folder)):
            print("timing", model.stem, file=sys.stderr)
            found = run_json(worker, model, engines.saved(feeds), SECONDS_FOR_A_ROUND)
            for time in found["times"]:
                # What is priced apart, such as quantising, must leave enough to tell the rest by.
                if time["unrated_ns"] < time["ns"] / 2:
                    times[time["backend"], time["kernel"]].append(time)

    print(f"CPU class: {found['cpu_class']}")
    print_header(["back end", "kernel", "times", "median error"])
    for (backend, kernel), of in sorted(times.items()):
        if len(of) < FEWEST_TIMES:
            continue
        loads = np.array([[*time["load"], 1] for time in of])
        costs, misses = fit(loads, np.array([time["ns"] - time["unrated_ns"] for time in of]))
        rewrite(backend, found["cpu_class"], kernel, costs)
        print_row([backend, kernel, len(of), f"{np.median(misses):.0%}"])


if __name__ == "__main__":
    main()
