"""What TensorFlow gains from its own oneDNN switch, on translations of the models of latency.py.

usage: bench/python bench/tensorflow_switch.py

It rewrites its table in docs/performance.md.
"""

from functools import partial

import contest
import engines
import exact
from harness import publish
from latency import CASES, TOLERANCE

SIDES = {side: partial(engines.peer, f"tensorflow_{side}") for side in ["on", "off"]}


def gain(case: str, threads: int) -> str:
    model, make_feeds = CASES[case]
    feeds = make_feeds()
    of = contest.measure(model, feeds, exact.first_output(model, feeds), SIDES, threads, 10)
    assert all(side["error"] <= TOLERANCE for side in of.values()), case
    return f"{of['off']['ms'] / of['on']['ms']:.2f}"


if __name__ == "__main__":
    rows: list[list[object]] = [[case, gain(case, 1), gain(case, 2)] for case in CASES]
    publish("tensorflow", [["model", "gain on 1 thread", "gain on 2 threads"], *rows], to_docs=True)
