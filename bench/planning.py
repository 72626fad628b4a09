"""What new shapes and large graphs cost, on one thread with the switch on.

usage: bench/python bench/planning.py

It rewrites its table in the manual.
"""

import random
import statistics
from itertools import product
from pathlib import Path

import engines
import generated
import numpy as np
from harness import SCRATCH, Worker, publish
from models import model_path, sentence

MODEL = Path(SCRATCH.name, "model.onnx")


def start(model: Path) -> Worker:
    return engines.sluice("mkl_threadpool", "on", model, 1)


def new_lengths() -> str:
    lengths = list(range(8, 129))
    random.Random(0).shuffle(lengths)
    new = warm = 0.0
    with start(model_path("minilm")) as worker:
        worker.ask({"inputs": engines.saved(sentence(7)), "ms": 0})
        for length in lengths:
            new += worker.ask({"inputs": engines.saved(sentence(length)), "ms": 0})["first_ms"]
            warm += worker.ask({"ms": 0})["first_ms"]
    return f"{new / warm:.2f}"


def memory_over_shapes() -> list[list[str]]:
    generated.convolutions(MODEL)
    sizes = list(product(range(8, 79), repeat=2))[:5000]
    random.Random(0).shuffle(sizes)
    with start(MODEL) as worker:
        images = ({"x": np.ones((1, 16, *size), np.float32)} for size in sizes)
        sizes_mb = [
            worker.ask({"inputs": engines.saved(x), "ms": 0})["resident_mb"] for x in images
        ]
    return [
        [f"memory after {count:,} image sizes, MB", f"{sizes_mb[count - 1]:.0f}"]
        for count in range(1000, 5001, 1000)
    ]


def load_ms(blocks: int) -> float:
    generated.residual_chain(blocks, MODEL)
    request = {"inputs": engines.saved({"x": np.ones((1, 8), np.float32)}), "ms": 0}
    samples = []
    for _ in range(5):
        with start(MODEL) as worker:
            samples.append(worker.ask(request)["load_ms"])
    return statistics.median(samples)


def main() -> None:
    rows = [
        ["measurement", "result"],
        ["time of the first run at a length ÷ time of the second", new_lengths()],
        *memory_over_shapes(),
        *(
            [f"loading and planning {5 * blocks:,} nodes, ms", f"{load_ms(blocks):.0f}"]
            for blocks in [200, 2000, 20000]
        ),
    ]
    publish("planning", rows, to_docs=True)


if __name__ == "__main__":
    main()
