"""Warm latency at batch 1, beside ONNX Runtime and OpenVINO, at 1 and 2 threads.

usage: bench/python bench/latency.py [--quick] [CASE...]

Without arguments it rewrites the tables and the chart in docs/performance.md. --quick takes fewer
turns.
"""

import statistics
import sys
from collections.abc import Callable
from functools import partial

import contest
import engines
import exact
import numpy as np
from contest import PEERS, bold, cells, headings
from harness import ROOT, Figures, interleave, publish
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

Results = dict[tuple[str, int], dict[str, Figures]]


def measure(case: str, threads: int, with_bfloat16: bool, quick: bool) -> dict[str, Figures]:
    model, make_feeds = CASES[case]
    feeds = make_feeds()
    contenders = IN_FLOAT32 | (IN_BFLOAT16 if with_bfloat16 else {})
    expected = exact.first_output(model, feeds)
    found = contest.measure(model, feeds, expected, contenders, threads, 7 if quick else 31)
    if wrong := [name for name in IN_FLOAT32 if not found[name]["error"] <= TOLERANCE]:
        sys.exit(f"{', '.join(wrong)}: wrong on {case}")
    return found


def speedup(figures: dict[str, Figures], name: str) -> float:
    return min(figures[peer]["ms"] for peer in PEERS) / figures[name]["ms"]


def with_mean(rows: list[list[object]], speeds: dict[tuple[str, int], float]) -> list[list[object]]:
    """Adds a last column of speeds, and their mean without the ranking model's, which is apart."""
    counted = [speed for (case, _), speed in speeds.items() if case != "ranking"] or [np.nan]
    mean: list[object] = ["geometric mean, without ranking", *[""] * (len(rows[0]) - 1)]
    last = ["speed", *map(bold, [*speeds.values(), statistics.geometric_mean(counted)])]
    return [[*row, cell] for row, cell in zip([*rows, mean], last, strict=True)]


def latency_table(results: Results) -> list[list[object]]:
    rows: list[list[object]] = [["model", "threads", *headings(*PEERS, "`highest`", "Sluice")]]
    for key, of in results.items():
        rows.append(
            [*key, *(cell for name in [*PEERS, "highest", OURS[1]] for cell in cells(of[name]))]
        )
    return with_mean(rows, {key: speedup(of, OURS[1]) for key, of in results.items()})


def bfloat16_table(results: Results) -> list[list[object]]:
    peer, on, off = IN_BFLOAT16
    rows: list[list[object]] = [
        ["model", "threads", *headings("OpenVINO", "Sluice"), "on over off"]
    ]
    for key, of in results.items():
        rows.append([*key, *cells(of[peer]), *cells(of[on]), f"{of[off]['ms'] / of[on]['ms']:.2f}"])
    return with_mean(rows, {key: of[peer]["ms"] / of[on]["ms"] for key, of in results.items()})


def switch_table(results: Results) -> list[list[object]]:
    rows: list[list[object]] = [
        ["model", "threads", "time in oneDNN", "on over off", "forced over on", "`mkl` over on"]
    ]
    for key, of in results.items():
        off, on, forced, mkl = (of[name]["ms"] for name in ["off", OURS[1], "forced", "mkl"])
        ratios = (f"{ratio:.2f}" for ratio in [off / on, on / forced, on / mkl])
        rows.append([*key, f"{of[OURS[1]]['onednn_share']:.0%}", *ratios])
    return rows


def loading(case: str) -> list[object]:
    """The time to the first result, and the peak memory, in new processes."""
    model, make_feeds = CASES[case]
    request = {"inputs": engines.saved(make_feeds()), "ms": 0}

    def start(name: str) -> Figures:
        with IN_FLOAT32[name](model_path(model), 1) as worker:
            figures = worker.ask(request)
        return {"ms": figures["load_ms"] + figures["first_ms"], "mb": figures["peak_mb"]}

    found = interleave({name: partial(start, name) for name in [OURS[1], "ONNX Runtime"]}, 7)
    return [
        case,
        *(f"{figures['ms']:.0f} ms, {figures['mb']:.0f} MB" for figures in found.values()),
    ]


def plot(results: Results) -> None:
    from matplotlib import pyplot

    pyplot.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "sluice"})
    figure, panels = pyplot.subplots(1, 2, figsize=(10, 4), sharey=True)
    for threads, panel in enumerate(panels, 1):
        for place, name in enumerate([*OURS, *PEERS]):
            times = [1 / speedup(results[case, threads], name) for case in CASES]
            label = f"Sluice, {name}" if name in OURS else name
            panel.barh(np.arange(len(CASES)) + 0.2 * place - 0.3, times, 0.2, label=label)
        panel.axvline(1, color="black", linewidth=0.7)
        panel.set(title=f"{threads} thread{'s' * (threads - 1)}", xlim=(0, 1.6))
    panels[0].set_yticks(range(len(CASES)), CASES)
    panels[0].invert_yaxis()
    figure.legend(*panels[0].get_legend_handles_labels(), loc="upper center", ncols=4)
    figure.supxlabel("time over that of the faster peer; shorter is better")
    figure.tight_layout(rect=(0, 0, 1, 0.92))
    figure.savefig(ROOT / "docs/latency.svg", metadata={"Date": None, "Creator": None})


def main() -> None:
    with_bfloat16 = contest.cpu_class() in ["avx512_bf16", "amx"]
    cases = [word for word in sys.argv[1:] if word != "--quick"] or CASES
    results = {
        (case, threads): measure(case, threads, with_bfloat16, "--quick" in sys.argv)
        for case in cases
        for threads in [1, 2]
    }
    to_docs = len(sys.argv) == 1
    publish("latency", latency_table(results), to_docs)
    if with_bfloat16:
        publish("bfloat16", bfloat16_table(results), to_docs)
    publish("switch", switch_table(results), to_docs)
    publish("loading", [["model", "Sluice", "ONNX Runtime"], *map(loading, cases)], to_docs)
    if to_docs:
        plot(results)


if __name__ == "__main__":
    main()
