"""Warm latency at batch 1, beside ONNX Runtime, OpenVINO and TensorFlow, at 1 and 2 threads.

usage: bench/python bench/latency.py [--quick] [CASE...]

Without arguments it rewrites the tables and the chart in docs/performance.md. --quick leaves out
TensorFlow and takes fewer turns.
"""

import sys
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from pathlib import Path

import engines
import numpy as np
from harness import ROOT, SCRATCH, Figures, Worker, interleave, publish
from models import MODELS, Feeds, model_path, photos, sentence

CASES: dict[str, tuple[str, Callable[[], Feeds]]] = {
    "ranking": ("ranking", lambda: MODELS["ranking"].samples()[0]),
    "ResNet-18": ("resnet18", photos),
    "ResNet-50": ("resnet50", photos),
    "MobileNetV2": ("mobilenetv2", photos),
    "MiniLM-16": ("minilm", partial(sentence, 16)),
    "MiniLM-128": ("minilm", partial(sentence, 128)),
}
CONTENDERS: dict[str, Callable[[Path, int], Worker]] = {
    "ONNX Runtime": partial(engines.peer, "onnxruntime"),
    "OpenVINO": partial(engines.peer, "openvino"),
    "mkl": partial(engines.sluice, "mkl", "on"),
    "mkl_threadpool": partial(engines.sluice, "mkl_threadpool", "on"),
    "off": partial(engines.sluice, "mkl_threadpool", "off"),
    "forced": partial(engines.sluice, "mkl_threadpool", "forced"),
    "TensorFlow on": partial(engines.peer, "tensorflow_on"),
    "TensorFlow off": partial(engines.peer, "tensorflow_off"),
}
PEERS = ["ONNX Runtime", "OpenVINO"]
OURS = ["mkl", "mkl_threadpool"]
TOLERANCE = 1e-4  # Of the largest output.

Results = dict[tuple[str, int], dict[str, Figures]]


def measure(case: str, threads: int, names: list[str], rounds: int) -> dict[str, Figures]:
    model, make_feeds = CASES[case]
    outputs = Path(SCRATCH.name, "outputs.npz")
    first = {"inputs": engines.saved(make_feeds()), "outputs": outputs, "ms": 100}
    with ExitStack() as stack:
        workers, cold, answers = {}, {}, {}
        for name in names:
            workers[name] = stack.enter_context(CONTENDERS[name](model_path(model), threads))
            cold[name] = workers[name].ask(first)
            answers[name] = np.load(outputs)["first"]
            reference = answers[PEERS[0]]
            if not abs(answers[name] - reference).max() <= TOLERANCE * abs(reference).max():
                sys.exit(f"{name} disagrees with {PEERS[0]} on {case}")
        for worker in workers.values():
            worker.pin(threads)
        turns = {name: partial(worker.ask, {"ms": 10}) for name, worker in workers.items()}
        # TensorFlow is compared with itself only, and its long turns would part the others'.
        apart = {name: turns.pop(name) for name in names if name.startswith("TensorFlow")}
        warm = interleave(turns, rounds) | interleave(apart, rounds // 4)
    print(case, threads, {name: round(warm[name]["ms"], 3) for name in names}, file=sys.stderr)
    return {name: cold[name] | {"ms": warm[name]["ms"]} for name in names}


def speedup(figures: dict[str, Figures], name: str) -> float:
    return min(figures[peer]["ms"] for peer in PEERS) / figures[name]["ms"]


def tables(results: Results) -> dict[str, list[list[object]]]:
    latency: list[list[object]] = [["model", "threads", *PEERS, *(f"`{name}`" for name in OURS)]]
    switch: list[list[object]] = [
        ["model", "threads", "on over off", "off over ONNX Runtime", "share in oneDNN",
         "forced: share; time over `auto`", "TensorFlow: on over off"]
    ]  # fmt: skip

    for (case, threads), of in results.items():
        ms = {name: figures["ms"] for name, figures in of.items()}
        ours = [f"{ms[name]:.3g} ms (**{speedup(of, name):.2f}×**)" for name in OURS]  # noqa: RUF001
        latency.append([case, threads, *(f"{ms[name]:.3g} ms" for name in PEERS), *ours])
        on = ms["mkl_threadpool"]
        tensorflow = [ms.get(f"TensorFlow {side}", np.nan) for side in ["on", "off"]]
        switch.append(
            [
                case,
                threads,
                f"{on / ms['off']:.2f}",
                f"{ms['off'] / ms['ONNX Runtime']:.2f}",
                f"{of['mkl_threadpool']['onednn_share']:.0%}",
                f"{of['forced']['onednn_share']:.0%}; {ms['forced'] / on:.2f}",
                f"{tensorflow[0] / tensorflow[1]:.2f} ({tensorflow[0]:.3g} ms)",
            ]
        )
    return {"latency": latency, "switch": switch}


def loading(case: str) -> list[object]:
    """The time to the first result, and the peak memory, in new processes."""
    model, make_feeds = CASES[case]
    request = {"inputs": engines.saved(make_feeds()), "ms": 0}

    def start(name: str) -> Figures:
        with CONTENDERS[name](model_path(model), 1) as worker:
            figures = worker.ask(request)
        return {"ms": figures["load_ms"] + figures["first_ms"], "mb": figures["peak_mb"]}

    found = interleave({name: partial(start, name) for name in [OURS[1], PEERS[0]]}, 7)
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
    quick = "--quick" in sys.argv
    cases = [word for word in sys.argv[1:] if word != "--quick"] or CASES
    names = [name for name in CONTENDERS if not (quick and name.startswith("TensorFlow"))]
    results = {
        (case, threads): measure(case, threads, names, 7 if quick else 41)
        for case in cases
        for threads in [1, 2]
    }
    for name, rows in tables(results).items():
        publish(name, rows, to_docs=len(sys.argv) == 1)
    loads: list[list[object]] = [["model", "Sluice", PEERS[0]], *map(loading, cases)]
    publish("loading", loads, to_docs=len(sys.argv) == 1)
    if len(sys.argv) == 1:
        plot(results)


if __name__ == "__main__":
    main()
