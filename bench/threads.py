"""How the thread budget holds under load, beside ONNX Runtime's defaults.

usage: bench/python bench/threads.py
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


def row(title: str, loads: list[Load], describe: Callable[[list[Figures]], str]) -> list[str]:
    contenders = {
        f"{engine} {load}": partial(load.on, engine) for load in loads for engine in ENGINES
    }
    results = interleave(contenders, ROUNDS)
    return [title, *(describe([results[f"{e} {load}"] for load in loads]) for e in ENGINES)]


def main() -> None:
    binaries = {variant: build("//bench:load", variant) for variant in VARIANTS}
    small, medium = ("conv_1ms",), ("conv_5ms",)
    three = (*small, *medium, "resnet18")
    rows = [
        ["load", *(f"`{variant}`" for variant in VARIANTS), PEER],
        row(
            "8 callers on one session capped at 1: CPU time over wall time",
            [Load(medium, cap=1, callers=8)],
            lambda got: f"{got[0]['cores_busy']:.2f}",
        ),
        row(
            "4 sessions of 4 callers, budget 2: share of the best throughput; p99",
            [Load(medium, sessions=4, callers=4), *(Load(medium, callers=n) for n in [1, 2, 4])],
            lambda got: (
                f"{got[0]['runs_per_s'] / max(each['runs_per_s'] for each in got):.0%}; "
                f"{got[0]['p99_ms']:.0f} ms"
            ),
        ),
        row(
            "3 models in turn: time over the sum of their solo times",
            [Load(three), *(Load((name,)) for name in three)],
            lambda got: f"{got[0]['median_ms'] / sum(each['median_ms'] for each in got[1:]):.2f}",
        ),
        row(
            "a 1 ms request every 50 ms: CPU time over one thread's at that pace; and back to back",
            [Load(small, pause_ms=50), Load(small, cap=1, pause_ms=50), Load(small, cap=1)],
            lambda got: "; ".join(
                f"{got[0]['cpu_ms_per_run'] / alone['cpu_ms_per_run']:.2f}" for alone in got[1:]
            ),
        ),
        row(
            "ResNet-50: speed on 2 threads over 1",
            [Load(("resnet50",)), Load(("resnet50",), cap=1)],
            lambda got: f"{got[1]['median_ms'] / got[0]['median_ms']:.2f}",
        ),
    ]
    loops = {name: partial(run_json, path, 2, 2, 1, 1, 0, 0) for name, path in binaries.items()}
    times = [f"{got['loop_us']:.2f} µs" for got in interleave(loops, ROUNDS).values()]
    rows.append(["an empty loop that both threads join", *times, ""])
    publish("threads", rows, to_docs=True)


if __name__ == "__main__":
    main()
