"""How far the peak memory grows for files of compact weights, over each file's size.

usage: bench/python bench/weight_memory.py

It rewrites its table in docs/performance.md.
"""

from functools import partial
from pathlib import Path

import engines
import generated
import numpy as np
from harness import SCRATCH, publish
from models import model_path, sentence

FORMS = ["float16", "bfloat16", "float16, cast to float32", "int8, dequantised", "int8, QDQ"]


def row(label: str, model: Path, inputs: Path) -> list[object]:
    size_mb = model.stat().st_size / 2**20
    cells = []
    for start in [partial(engines.sluice, "mkl_threadpool", side) for side in ["on", "forced"]]:
        with start(model, 1) as worker:
            cells.append(f"{worker.ask({'inputs': inputs, 'ms': 0})['peak_mb'] / size_mb:.2f}")
    return [label, f"{size_mb:.0f}", *cells]


def main() -> None:
    rows: list[list[object]] = [
        ["weights", "file, MB", "peak memory ÷ file size", "the same, with oneDNN forced"]
    ]
    path = Path(SCRATCH.name, "layers.onnx")
    for form in FORMS:
        generated.compact_layers(form, path)
        rows.append(row(form, path, engines.saved({"x": np.ones((16, 1024), np.float32)})))
    rows.append(row("MiniLM, dynamic int8", model_path("minilm_int8"), engines.saved(sentence(16))))
    publish("weight_memory", rows, to_docs=True)


if __name__ == "__main__":
    main()
