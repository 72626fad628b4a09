"""Warm latency of quantised files at batch 1, beside each peer at its best, at 1 and 2 threads.

usage: [ONEDNN_MAX_CPU_ISA=AVX2] bench/python bench/int8.py [--quick] [CASE...]

Without arguments it rewrites its table in docs/performance.md; a CPU with AVX2 alone has its own.
The variable holds Sluice and OpenVINO to AVX2 without VNNI. That leaves out ONNX Runtime, which
cannot be held, so it rewrites nothing.
"""

import os
import statistics
import sys
from collections.abc import Callable
from functools import partial

import contest
import exact
import pictures
from harness import publish
from models import Feeds, sentence


def photograph() -> Feeds:
    return {"image": pictures.crops(seed=1, count=2)[1]}


# The quantised file, its float original, and the inputs.
CASES: dict[str, tuple[str, str, Callable[[], Feeds]]] = {
    "ResNet-50, QDQ": ("resnet50_qdq_int8", "resnet50", photograph),
    "MobileNetV2, QDQ": ("mobilenetv2_qdq_int8", "mobilenetv2", photograph),
    "MiniLM-128, dynamic": ("minilm_int8", "minilm", partial(sentence, 128)),
    "ResNet-18, QOperator": ("resnet18_qoperator_int8", "resnet18", photograph),
}
IS_CAPPED = os.getenv("ONEDNN_MAX_CPU_ISA") == "AVX2"
OURS = {"Sluice": contest.ours("on"), "off": contest.ours("off")}


def peers_for(case: str) -> dict[str, contest.Start]:
    # OpenVINO's default asks for bfloat16 even where it is held to AVX2.
    peers = contest.PEERS | (
        {} if IS_CAPPED else {"OpenVINO by default": contest.OPENVINO_BY_DEFAULT}
    )
    left_out = ("ONNX",) * IS_CAPPED + ("OpenVINO",) * ("QOperator" in case)  # It refuses the file.
    return {name: start for name, start in peers.items() if not name.startswith(left_out)}


def main() -> None:
    table = "int8_avx2" if contest.cpu_class() == "avx2" else "int8"
    rounds = 7 if "--quick" in sys.argv else 31
    rows: list[list[object]] = [
        [
            "model",
            "threads",
            "fastest peer",
            *contest.headings("peer", "Sluice"),
            "on over off",
            "speed",
        ]
    ]
    speeds = []
    for case in filter(peers_for, [word for word in sys.argv[1:] if word != "--quick"] or CASES):
        model, original, make_feeds = CASES[case]
        feeds = make_feeds()
        expected = exact.first_output(original, feeds)
        for threads in [1, 2]:
            of = contest.measure(model, feeds, expected, peers_for(case) | OURS, threads, rounds)
            _, peer = min((of[name]["ms"], name) for name in peers_for(case))
            speeds.append(of[peer]["ms"] / of["Sluice"]["ms"])
            figures = [*contest.cells(of[peer]), *contest.cells(of["Sluice"])]
            gain = f"{of['off']['ms'] / of['Sluice']['ms']:.2f}"
            rows.append(
                [
                    case,
                    threads,
                    peer.removesuffix(" by default"),
                    *figures,
                    gain,
                    contest.bold(speeds[-1]),
                ]
            )
    mean = contest.bold(statistics.geometric_mean(speeds))
    rows.append(["geometric mean", *[""] * (len(rows[0]) - 2), mean])
    publish(table, rows, to_docs=len(sys.argv) == 1 and not IS_CAPPED)


if __name__ == "__main__":
    main()
