"""Architectures that Sluice was not tuned on, beside both peers in float32, at batch 1.

usage: bench/python bench/architectures.py [--quick] [--studied | MODEL...]

Without arguments it rewrites its tables in the manual.
"""

import sys

import contest
import exact
from harness import publish
from models import HELD_OUT, MODELS, STUDIED

CONTENDERS = {**contest.PEERS, "Sluice": contest.ours("on"), "off": contest.ours("off")}


def main() -> None:
    named = [word for word in sys.argv[1:] if not word.startswith("--")]
    rounds = 5 if "--quick" in sys.argv else 15
    results: contest.Results = {}
    for name in named or (STUDIED if "--studied" in sys.argv else HELD_OUT):
        feeds = MODELS[name].samples()[0]
        expected = exact.first_output(name, feeds)
        for threads in [1, 2]:
            of = contest.measure(name, feeds, expected, CONTENDERS, threads, rounds)
            results[name, threads] = of
    peers, ours = {name: name for name in contest.PEERS}, {"Sluice": "Sluice"}
    to_docs = len(sys.argv) == 1
    publish("architectures", contest.speed_table(results, peers, ours, "off"), to_docs)
    contest.print_mean(results, "Sluice", peers)
    publish("architectures_errors", contest.error_table(results, peers | ours), to_docs)


if __name__ == "__main__":
    main()
