"""Warm latency of quantised files at batch 1, beside each peer at its best, at 1 and 2 threads.

usage: [ONEDNN_MAX_CPU_ISA=AVX2] bench/python bench/int8.py [--quick] [CASE...]

Without arguments it rewrites its tables in the manual; a CPU without VNNI has its own.
The variable holds Sluice and OpenVINO to AVX2 without VNNI. That leaves out ONNX Runtime, which
cannot be held, so it rewrites nothing.
"""

import os
import sys
from collections.abc import Callable
from functools import partial

import contest
import cpu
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
    table = "int8" if cpu.has_vnni() else "int8_no_vnni"
    rounds = 7 if "--quick" in sys.argv else 31
    results: contest.Results = {}
    fastest = ["faster peer"]
    for case in filter(peers_for, [word for word in sys.argv[1:] if word != "--quick"] or CASES):
        model, original, make_feeds = CASES[case]
        feeds = make_feeds()
        expected = exact.first_output(original, feeds)
        for threads in [1, 2]:
            of = contest.measure(model, feeds, expected, peers_for(case) | OURS, threads, rounds)
            _, peer = min((of[name]["ms"], name) for name in peers_for(case))
            results[case, threads] = of | {"peer": of[peer]}
            fastest.append(peer.removesuffix(" by default"))
    peers, ours = {"that peer": "peer"}, {"Sluice": "Sluice"}
    speeds = contest.speed_table(results, peers, ours, "off")
    for row, name in zip(speeds, fastest, strict=True):
        row.insert(2, name)
    to_docs = len(sys.argv) == 1 and not IS_CAPPED
    publish(table, speeds, to_docs)
    contest.print_mean(results, "Sluice", ["peer"])
    publish(
        f"{table}_errors", contest.error_table(results, {"faster peer": "peer"} | ours), to_docs
    )


if __name__ == "__main__":
    main()
