"""Eager operations on float32, beside NumPy and PyTorch.

usage: bench/python bench/elementwise.py [LOG2_SIZE...]

Without arguments it rewrites its tables and its chart in the manual. Each contender is a Worker
that answers with its median time and the mean of its result. Every call allocates its result.
"""

import math
import statistics
import sys
from contextlib import ExitStack
from functools import partial
from itertools import product
from typing import Any

from harness import ROOT, Figures, Worker, bold, build, interleave, print_header, print_row, publish

OPS = ["Copy", "Add", "Mul", "Exp", "Tanh", "Sum"]
LAYOUTS = ["dense", "permuted", "transposed", "stepped", "broadcast"]
PEERS = ["numpy", "torch"]
VARIANTS = ["mkl_threadpool", "mkl"]
OURS = "mkl_threadpool 2"
FIRST_JUDGED = 16  # Below 2^16 elements, the peers pay mostly for Python.

View = tuple[list[int], list[int]]  # Shape and strides.
Case = tuple[str, str, int]


def request_for(op: str, operands: list[View], crosswise: bool = False) -> dict[str, Any]:
    axis = -1 if crosswise else None
    return {"op": op, "operands": operands, "contiguous": crosswise, "axis": axis, "ms": 12}


def describe(op: str, layout: str, log2_size: int) -> dict[str, Any]:
    side = 1 << log2_size // 2
    a = 1 << log2_size // 3
    c = side * side // (a * a)
    dense = ([side, side], [side, 1])
    view = {
        "dense": dense,
        "permuted": ([a, a, c], [c, a * c, 1]),
        "transposed": ([side, side], [1, side]),
        "stepped": ([side, side], [2 * side, 2]),
        "broadcast": ([side, side], [0, 1]),
    }[layout]
    first = dense if layout in ["transposed", "broadcast"] else view
    return request_for(
        op, [first, view] if op in ["Add", "Mul"] else [view], layout == "transposed"
    )


def measure(workers: dict[str, Worker], request: dict[str, Any], rounds: int) -> Figures:
    results = interleave({name: partial(w.ask, request) for name, w in workers.items()}, rounds)
    for name, result in results.items():
        if not math.isclose(result["mean"], results["torch"]["mean"], rel_tol=1e-3):
            sys.exit(f"{name} disagrees with PyTorch on {request}")
    return {name: result["us"] for name, result in results.items()}


def speedup(times: Figures) -> float:
    return min(times[peer] for peer in PEERS) / times[OURS]


def misses_a_target(case: Case, times: Figures) -> bool:
    slowest = max(times[f"{variant} 2"] / times[f"{variant} 1"] for variant in VARIANTS)
    return slowest > 1.1 or (case[2] >= FIRST_JUDGED and speedup(times) < 0.95)


def plot(results: dict[Case, Figures], sizes: list[int]) -> None:
    from matplotlib import pyplot

    pyplot.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "sluice"})
    figure, panels = pyplot.subplots(2, 3, figsize=(10, 6), sharex=True, sharey=True)
    for op, panel in zip(OPS, panels.flat, strict=True):
        for layout in LAYOUTS:
            panel.plot(sizes, [speedup(results[op, layout, size]) for size in sizes], label=layout)
        panel.axhline(1, color="black", linewidth=0.7)
        panel.set_title(op)
        panel.set_yscale("log", base=2)
        panel.yaxis.set_major_formatter("{x:g}")
        panel.set_xticks(sizes[::2])
    panels[0, 0].legend(fontsize="small")
    figure.supxlabel("log2 of the number of elements")
    figure.supylabel("speed over the faster of NumPy and PyTorch")
    figure.tight_layout()
    figure.savefig(ROOT / "docs/elementwise.svg", metadata={"Date": None, "Creator": None})


def by_operation(results: dict[Case, Figures]) -> list[list[object]]:
    header = ["operation", "lowest speed-up", "mean speed-up", "highest speed-up"]
    rows: list[list[object]] = [[*header, "cases under 0.95"]]
    for op in OPS:
        each = [
            speedup(t) for (o, _, size), t in results.items() if o == op and size >= FIRST_JUDGED
        ]
        mean, slow = statistics.geometric_mean(each), sum(ratio < 0.95 for ratio in each)
        rows.append([op, f"{min(each):.2f}", bold(mean), f"{max(each):.2f}", slow])
    return rows


def hard_cases(results: dict[Case, Figures], workers: dict[str, Worker]) -> list[list[str]]:
    figures = {}
    for op, name in [("Add", "`x + yᵀ`"), ("Copy", "a transposing copy")]:
        times = measure(workers, describe(op, "transposed", 22), 5)
        figures[f"{name} of 2048² elements: speed-up"] = speedup(times)
    dense, swapped = (
        measure(workers, request_for("Mul", [([300, 300, 1000], strides), ([], [])]), 3)[OURS]
        for strides in [[300_000, 1000, 1], [1000, 300_000, 1]]
    )
    figures["doubling [300, 300, 1000]: time with two axes swapped ÷ when dense"] = swapped / dense
    for variant in VARIANTS:
        worst = max(times[f"{variant} 2"] / times[f"{variant} 1"] for times in results.values())
        figures[f"`{variant}`, worst case of any size: time on 2 threads ÷ time on 1"] = worst
    return [["measurement", "result"], *([name, f"{x:.2f}"] for name, x in figures.items())]


def main() -> None:
    sizes = [int(size) for size in sys.argv[1:]] or list(range(8, 27, 2))
    to_docs = len(sys.argv) == 1
    memory = max(2 << max(sizes), 300 * 300 * 1000)
    commands: dict[str, list[object]] = {
        f"{variant} {threads}": [build("//bench:elementwise_worker", variant), threads]
        for variant, threads in product(VARIANTS, [2, 1])
    }
    commands |= {
        peer: [sys.executable, ROOT / "bench/elementwise_worker.py", peer] for peer in PEERS
    }
    with ExitStack() as stack:
        workers = {
            name: stack.enter_context(Worker(*command, memory))
            for name, command in commands.items()
        }
        results = {}
        print_header(
            ["op", "layout", "log2 size", *(f"{name}, µs" for name in workers), "speed-up"]
        )
        for case in product(OPS, LAYOUTS, sizes):
            times = measure(workers, describe(*case), 3)
            if misses_a_target(case, times):  # Three rounds are too few to tell it from noise.
                times = measure(workers, describe(*case), 7 if case[2] > 22 else 15)
            results[case] = times
            print_row([*case, *(f"{time:.1f}" for time in times.values()), f"{speedup(times):.2f}"])
        if max(sizes) >= FIRST_JUDGED:
            publish("eager", by_operation(results), to_docs)
        publish("eager_hard_cases", hard_cases(results, workers), to_docs)
    if to_docs:
        plot(results, sizes)


if __name__ == "__main__":
    main()
