"""How the thread budget holds under load, beside ONNX Runtime's defaults.

usage: bench/python bench/threads.py

It rewrites its table in the manual.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from harness import Figures, build, interleave, onnxruntime, publish, run_json
from models import model_path

ROUNDS = 5
VARIANTS = ["mkl", "mkl_threadpool"]
PEER = "ONNX Runtime"
ENGINES = [*VARIANTS, PEER]


@dataclass(frozen=True)
class Load:
    models: tuple[str, ...]
    cap: int = 2
    sessions: int = 1
    callers: int = 1
    pause_ms: int = 0

    def on(self, engine: str) -> Figures:
        arguments = [self.sessions, self.callers, self.pause_ms, 400, *map(model_path, self.models)]
        if engine == PEER:
            return onnxruntime(0, 1 if self.cap == 1 else 0, *arguments)
        figures: Figures = run_json(build("//bench:load", engine), 2, self.cap, *arguments)
        return figures


def rows_for(
    loads: list[Load], figures: dict[str, Callable[[list[Figures]], str]]
) -> list[list[str]]:
    """A row for each of `figures`, which gets one engine's results under the loads."""
    contenders = {
        f"{engine} {load}": partial(load.on, engine) for load in loads for engine in ENGINES
    }
    results = interleave(contenders, ROUNDS)
    by_engine = [[results[f"{engine} {load}"] for load in loads] for engine in ENGINES]
    return [[title, *map(describe, by_engine)] for title, describe in figures.items()]


def cpu_over(other: int, got: list[Figures]) -> str:
    return f"{got[0]['cpu_ms_per_run'] / got[other]['cpu_ms_per_run']:.2f}"


def main() -> None:
    binaries = {variant: build("//bench:load", variant) for variant in VARIANTS}
    small, medium = ("conv_1ms",), ("conv_5ms",)
    three = (*small, *medium, "resnet18")
    rows = [["measurement", *(f"`{variant}`" for variant in VARIANTS), PEER]]
    rows += rows_for(
        [Load(medium, cap=1, callers=8)],
        {"cap of 1: cores busy": lambda got: f"{got[0]['cores_busy']:.2f}"},
    )
    rows += rows_for(
        [Load(medium, sessions=4, callers=4), *(Load(medium, callers=n) for n in [1, 2, 4])],
        {
            "overload: share of the best throughput": lambda got: (
                f"{got[0]['runs_per_s'] / max(each['runs_per_s'] for each in got):.0%}"
            ),
            "overload: 99th percentile of latency, ms": lambda got: f"{got[0]['p99_ms']:.0f}",
        },
    )
    rows += rows_for(
        [Load(three), *(Load((name,)) for name in three)],
        {
            "three models: time in turn ÷ time apart": lambda got: (
                f"{got[0]['median_ms'] / sum(each['median_ms'] for each in got[1:]):.2f}"
            )
        },
    )
    rows += rows_for(
        [Load(small, pause_ms=50), Load(small, cap=1, pause_ms=50), Load(small, cap=1)],
        {
            "light load: CPU time ÷ that of one thread at the same pace": partial(cpu_over, 1),
            "light load: CPU time ÷ that of one thread with no pauses": partial(cpu_over, 2),
        },
    )
    rows += rows_for(
        [Load(("resnet50",)), Load(("resnet50",), cap=1)],
        {
            "ResNet-50: speed on 2 threads ÷ speed on 1": lambda got: (
                f"{got[1]['median_ms'] / got[0]['median_ms']:.2f}"
            )
        },
    )
    loops = {name: partial(run_json, path, 2, 2, 1, 1, 0, 0) for name, path in binaries.items()}
    times = [f"{got['loop_us']:.2f}" for got in interleave(loops, ROUNDS).values()]
    rows.append(["an empty parallel loop on 2 threads, µs", *times, ""])
    publish("threads", rows, to_docs=True)


if __name__ == "__main__":
    main()
