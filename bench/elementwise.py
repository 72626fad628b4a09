"""Eager operations on float32, beside NumPy and PyTorch.

usage: bench/python bench/elementwise.py [LOG2_SIZE...]

Without arguments it rewrites its tables and its chart in the manual. Each contender is a Worker
that answers with its median time, the mean of its result and, if it is Sluice, whether another
thread helped. Every call allocates its result.

PyTorch's Exp and Tanh are much slower on AMD, so those CPUs have their own speed-ups, and no chart.
"""

import math
import statistics
import sys
from contextlib import ExitStack
from itertools import compress, product
from typing import Any, NamedTuple

import cpu
import numpy as np
from contest import steady_medians
from harness import ROOT, Figures, Worker, bold, build, print_header, print_row, publish

OPS = ["Copy", "Add", "Mul", "Exp", "Tanh", "Sum"]
LAYOUTS = ["dense", "permuted", "transposed", "stepped", "broadcast"]
PEERS = ["numpy", "torch"]
VARIANTS = ["mkl_threadpool", "mkl"]
OURS = "mkl_threadpool 2"
FIRST_JUDGED = 16  # Below 2^16 elements, the peers pay mostly for Python.
ROUNDS = 7

View = tuple[list[int], list[int]]  # Shape and strides.
Case = tuple[str, str, int]
Request = dict[str, Any]


class Outcome(NamedTuple):
    times: Figures
    helped: set[str]  # The contenders that used another thread in any round.


def request_for(op: str, operands: list[View], crosswise: bool = False) -> Request:
    axis = -1 if crosswise else None
    return {"op": op, "operands": operands, "contiguous": crosswise, "axis": axis, "ms": 12}


def describe(op: str, layout: str, log2_size: int) -> Request:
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


def measure(commands: dict[str, list[object]], requests: list[Request]) -> list[Outcome]:
    """Each contender's time for each request.

    Every round starts new processes, since where one's memory happens to lie changes its speed.
    Another goes first each time, since the first may have to wait for pages that the rest reuse.
    The requests are shuffled, since a second thread may gain nothing on the first large ones.
    """
    times = np.empty((len(requests), ROUNDS, len(commands)))
    helped = np.zeros_like(times, bool)
    for round_number in range(ROUNDS):
        print(f"round {round_number + 1} of {ROUNDS}", file=sys.stderr)
        order = np.roll(list(commands), round_number).tolist()
        with ExitStack() as stack:
            workers = {name: stack.enter_context(Worker(*commands[name])) for name in order}
            for i in np.random.default_rng(round_number).permutation(len(requests)):
                answers = take_turns(workers, requests[i])
                times[i, round_number] = [answers[name]["us"] for name in commands]
                helped[i, round_number] = [answers[name].get("helped") for name in commands]
    return [
        Outcome(
            dict(zip(commands, steady_medians(rounds), strict=True)),
            set(compress(commands, flags.any(axis=0))),
        )
        for rounds, flags in zip(times, helped, strict=True)
    ]


def take_turns(workers: dict[str, Worker], request: Request) -> dict[str, Any]:
    answers = {name: worker.ask(request) for name, worker in workers.items()}
    for name, answer in answers.items():
        if not math.isclose(answer["mean"], answers["torch"]["mean"], rel_tol=1e-3):
            sys.exit(f"{name} disagrees with PyTorch on {request}")
    return answers


def cost_of_swapping(command: list[object]) -> float:
    dense, swapped = (
        request_for("Mul", [([300, 300, 1000], strides), ([], [])]) | {"ms": 300}
        for strides in [[300_000, 1000, 1], [1000, 300_000, 1]]
    )
    with Worker(*command) as worker:
        ratios = [worker.ask(swapped)["us"] / worker.ask(dense)["us"] for _ in range(2 * ROUNDS)]
    return float(np.median(ratios))


def speedup(times: Figures) -> float:
    return min(times[peer] for peer in PEERS) / times[OURS]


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


def hard_cases(results: dict[Case, Figures], swap_cost: float) -> list[list[str]]:
    figures = {
        f"{name} of 2048² elements: speed-up": speedup(results[op, "transposed", 22])
        for op, name in [("Add", "`x + yᵀ`"), ("Copy", "a transposing copy")]
        if (op, "transposed", 22) in results
    }
    scaling = "scaling [300, 300, 1000]: time with two axes swapped ÷ when dense"
    figures[scaling] = swap_cost
    return [["measurement", "result"], *([name, f"{x:.2f}"] for name, x in figures.items())]


def second_thread(outcomes: list[Outcome]) -> list[list[object]]:
    rows: list[list[object]] = [
        ["variant", "second thread", "cases", "median", "worst", "cases over 1.10"]
    ]
    for variant, used in product(VARIANTS, [True, False]):
        ratios = [
            times[f"{variant} 2"] / times[f"{variant} 1"]
            for times, helped in outcomes
            if (f"{variant} 2" in helped) == used
        ]
        if ratios:
            figures = [f"{summary(ratios):.2f}" for summary in (np.median, np.max)]
            slow = sum(ratio > 1.1 for ratio in ratios)
            rows.append(
                [f"`{variant}`", "used" if used else "not used", len(ratios), *figures, slow]
            )
    return rows


def main() -> None:
    sizes = [int(size) for size in sys.argv[1:]] or list(range(8, 27, 2))
    to_docs = len(sys.argv) == 1
    memory = max(2 << max(sizes), 300 * 300 * 1000)
    commands: dict[str, list[object]] = {
        f"{variant} {threads}": [build("//bench:elementwise_worker", variant), threads, memory]
        for variant, threads in product(VARIANTS, [2, 1])
    }
    for peer in PEERS:
        commands[peer] = [sys.executable, ROOT / "bench/elementwise_worker.py", peer, memory]

    cases = list(product(OPS, LAYOUTS, sizes))
    outcomes = measure(commands, [describe(*case) for case in cases])
    results = {case: outcome.times for case, outcome in zip(cases, outcomes, strict=True)}

    print_header(["op", "layout", "log2 size", *(f"{name}, µs" for name in commands), "speed-up"])
    for case, of in results.items():
        print_row([*case, *(f"{time:.2f}" for time in of.values()), f"{speedup(of):.2f}"])
    if max(sizes) >= FIRST_JUDGED:
        publish("eager_amd" if cpu.is_amd() else "eager", by_operation(results), to_docs)
    publish("eager_hard_cases", hard_cases(results, cost_of_swapping(commands[OURS])), to_docs)
    publish("eager_second_thread", second_thread(outcomes), to_docs)
    if to_docs and not cpu.is_amd():
        plot(results, sizes)


if __name__ == "__main__":
    main()
