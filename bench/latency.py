"""Warm latency at batch 1, beside ONNX Runtime and OpenVINO, at 1 and 2 threads.

usage: bench/python bench/latency.py [--quick] [CASE...]

Without arguments it rewrites its tables in the manual. --quick takes fewer turns.
"""

import sys
from collections.abc import Callable
from functools import partial

import contest
import engines
import exact
from contest import PEERS, Results, error_table, speed_table, speedup
from harness import Figures, interleave, publish
from models import MODELS, Feeds, model_path, photos, sentence

CASES: dict[str, tuple[str, Callable[[], Feeds]]] = {
    "ResNet-18": ("resnet18", photos),
    "ResNet-50": ("resnet50", photos),
    "MobileNetV2": ("mobilenetv2", photos),
    "MiniLM-16": ("minilm", partial(sentence, 16)),
    "MiniLM-128": ("minilm", partial(sentence, 128)),
    "ranking": ("ranking", lambda: MODELS["ranking"].samples()[0]),
}
OURS = ["mkl", "mkl_threadpool"]
IN_FLOAT32 = {
    **PEERS,
    **{variant: contest.ours("on", variant=variant) for variant in OURS},
    "highest": contest.ours("on", "highest"),
    "off": contest.ours("off"),
    "forced": contest.ours("forced"),
}
IN_BFLOAT16 = {
    "OpenVINO by default": contest.OPENVINO_BY_DEFAULT,
    "bfloat16": contest.ours("on", "bfloat16"),
    "bfloat16 off": contest.ours("off", "bfloat16"),
}
TOLERANCE = 1e-4


def measure(case: str, threads: int, with_bfloat16: bool, quick: bool) -> dict[str, Figures]:
    model, make_feeds = CASES[case]
    feeds = make_feeds()
    contenders = IN_FLOAT32 | (IN_BFLOAT16 if with_bfloat16 else {})
    expected = exact.first_output(model, feeds)
    found = contest.measure(model, feeds, expected, contenders, threads, 7 if quick else 31)
    if wrong := [name for name in IN_FLOAT32 if not found[name]["error"] <= TOLERANCE]:
        sys.exit(f"{', '.join(wrong)}: wrong on {case}")
    return found


def switch_table(results: Results) -> list[list[object]]:
    header = ["model", "threads", "share of time in oneDNN", "gain from oneDNN"]
    rows: list[list[object]] = [[*header, "speed with oneDNN forced", "speed under OpenMP"]]
    usual = OURS[1]
    for key, of in results.items():
        pairs = [(usual, "off"), ("forced", usual), ("mkl", usual)]
        ratios = (f"{speedup(of, engine, [other]):.2f}" for engine, other in pairs)
        rows.append([*key, f"{of[usual]['onednn_share']:.0%}", *ratios])
    return rows


def loading(case: str) -> list[object]:
    """The time to the first result, and the peak memory, in new processes."""
    model, make_feeds = CASES[case]
    request = {"inputs": engines.saved(make_feeds()), "ms": 0}

    def start(name: str) -> Figures:
        with IN_FLOAT32[name](model_path(model), 1) as worker:
            figures = worker.ask(request)
        return {"ms": figures["load_ms"] + figures["first_ms"], "mb": figures["peak_mb"]}

    found = interleave({name: partial(start, name) for name in ["ONNX Runtime", OURS[1]]}, 7)
    return [case, *(f"{each[unit]:.0f}" for unit in ["ms", "mb"] for each in found.values())]


def main() -> None:
    with_bfloat16 = contest.has_bfloat16()
    cases = [word for word in sys.argv[1:] if word != "--quick"] or CASES
    results = {
        (case, threads): measure(case, threads, with_bfloat16, "--quick" in sys.argv)
        for case in cases
        for threads in [1, 2]
    }
    show = partial(publish, to_docs=len(sys.argv) == 1)
    peers = {name: name for name in PEERS}
    ours = {"Sluice at `highest`": "highest", "Sluice": OURS[1]}
    show("latency", speed_table(results, peers, ours))
    contest.print_mean(results, OURS[1], PEERS)
    show("latency_errors", error_table(results, peers | ours))
    if with_bfloat16:
        peers, ours = {"OpenVINO": "OpenVINO by default"}, {"Sluice": "bfloat16"}
        show("bfloat16", speed_table(results, peers, ours, off="bfloat16 off"))
        contest.print_mean(results, "bfloat16", peers.values())
        show("bfloat16_errors", error_table(results, peers | ours))
    show("switch", switch_table(results))
    header = ["model", "ONNX Runtime, ms", "Sluice, ms", "ONNX Runtime, MB", "Sluice, MB"]
    show("loading", [header, *map(loading, cases)])


if __name__ == "__main__":
    main()
