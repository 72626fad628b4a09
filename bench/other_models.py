"""The models that latency.py leaves out, with the switch on, beside ONNX Runtime.

usage: bench/python bench/other_models.py [MODEL...]
"""

import sys
from functools import partial

import engines
from harness import interleave, publish
from models import MODELS, model_path

NAMES = ["vit", "detr", "whisper", "distilbert", "distilgpt2", "piper"]


def compare(name: str, threads: int) -> str:
    model = model_path(name)
    with (
        engines.sluice("mkl_threadpool", "on", model, threads) as ours,
        engines.peer("onnxruntime", model, threads) as theirs,
    ):
        workers = {"ours": ours, "theirs": theirs}
        for worker in workers.values():
            worker.ask({"inputs": engines.saved(MODELS[name].samples()[0]), "ms": 0})
        times = interleave({key: partial(w.ask, {"ms": 50}) for key, w in workers.items()}, 5)
    return f"{times['ours']['ms'] / times['theirs']['ms']:.2f} ({times['ours']['ms']:.3g} ms)"


def main() -> None:
    rows = [[name, compare(name, 1), compare(name, 2)] for name in sys.argv[1:] or NAMES]
    publish("others", [["model", "1 thread", "2 threads"], *rows], to_docs=len(sys.argv) == 1)


if __name__ == "__main__":
    main()
