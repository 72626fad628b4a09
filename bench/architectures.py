"""Architectures that Sluice was not tuned on, beside both peers in float32, at batch 1.

usage: bench/python bench/architectures.py [--quick] [--studied | MODEL...]

Without arguments it rewrites its table in docs/performance.md.
"""

import statistics
import sys

import contest
import exact
from harness import publish
from models import HELD_OUT, MODELS, STUDIED

CONTENDERS = {**contest.PEERS, "Sluice": contest.ours("on"), "off": contest.ours("off")}
SHOWN = [*contest.PEERS, "Sluice"]


def main() -> None:
    contest.cpu_class()
    named = [word for word in sys.argv[1:] if not word.startswith("--")]
    rows: list[list[object]] = [
        ["model", "threads", *contest.headings(*SHOWN), "speed", "on over off"]
    ]
    speeds = []
    for name in named or (STUDIED if "--studied" in sys.argv else HELD_OUT):
        feeds = MODELS[name].samples()[0]
        expected = exact.first_output(name, feeds)
        for threads in [1, 2]:
            rounds = 5 if "--quick" in sys.argv else 15
            of = contest.measure(name, feeds, expected, CONTENDERS, threads, rounds)
            speeds.append(min(of[peer]["ms"] for peer in contest.PEERS) / of["Sluice"]["ms"])
            figures = [cell for engine in SHOWN for cell in contest.cells(of[engine])]
            gain = of["off"]["ms"] / of["Sluice"]["ms"]
            rows.append([name, threads, *figures, contest.bold(speeds[-1]), f"{gain:.2f}"])
    mean = contest.bold(statistics.geometric_mean(speeds))
    rows.append(["geometric mean", *[""] * (len(rows[0]) - 3), mean, ""])
    publish("architectures", rows, to_docs=len(sys.argv) == 1)


if __name__ == "__main__":
    main()
