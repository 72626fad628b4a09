"""This checkout's time over another's, such as the last release's, on the models of latency.py.

usage: bench/python bench/against.py OTHER_CHECKOUT [CASE...]
"""

import statistics
import sys
from contextlib import ExitStack
from functools import partial
from pathlib import Path

import engines
from harness import ROOT, Worker, build, interleave, publish, setting_name
from latency import CASES, OURS
from models import model_path

# Two processes of one binary can differ by a tenth for as long as they live, so take many.
PAIRS = 15
ROUNDS = 7


def time_in_one_pair(other: Path, case: str, variant: str, threads: int) -> float:
    model, make_feeds = CASES[case]
    first = {"inputs": engines.saved(make_feeds()), "ms": 100}
    with ExitStack() as stack:
        turns = {}
        for name, checkout in {"ours": ROOT, "other": other}.items():
            binary = build("//bench:model_worker", variant, checkout)
            worker = stack.enter_context(Worker(binary, model_path(model), threads, "on"))
            worker.ask(first)
            worker.pin(threads)
            turns[name] = partial(worker.ask, {"ms": 10})
        figures = interleave(turns, ROUNDS)
    return figures["ours"]["ms"] / figures["other"]["ms"]


def time_over_other(other: Path, case: str, variant: str, threads: int) -> float:
    return statistics.median(time_in_one_pair(other, case, variant, threads) for _ in range(PAIRS))


def main() -> None:
    other = Path(sys.argv[1]).resolve()
    columns = [(variant, threads) for variant in OURS for threads in [1, 2]]
    rows: list[list[object]] = [["model", *(setting_name(*each) for each in columns)]]
    for case in sys.argv[2:] or CASES:
        rows.append([case, *(f"{time_over_other(other, case, *each):.2f}" for each in columns)])
    publish("against", rows, to_docs=False)


if __name__ == "__main__":
    main()
