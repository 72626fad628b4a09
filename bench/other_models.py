"""The models that latency.py leaves out, with the switch on, beside ONNX Runtime.

usage: bench/python bench/other_models.py [MODEL...]

Without arguments it rewrites its table in the manual.
"""

import sys
from functools import partial

import engines
from contest import speed_table
from harness import Figures, interleave, publish
from models import MODELS, model_path

NAMES = ["vit", "detr", "whisper", "distilbert", "distilgpt2", "piper"]


def compare(name: str, threads: int) -> dict[str, Figures]:
    model = model_path(name)
    with (
        engines.sluice("mkl_threadpool", "on", model, threads) as ours,
        engines.peer("onnxruntime", model, threads) as theirs,
    ):
        workers = {"ours": ours, "theirs": theirs}
        for worker in workers.values():
            worker.ask({"inputs": engines.saved(MODELS[name].samples()[0]), "ms": 0})
        return interleave({key: partial(w.ask, {"ms": 50}) for key, w in workers.items()}, 5)


def main() -> None:
    results = {(name, n): compare(name, n) for name in sys.argv[1:] or NAMES for n in [1, 2]}
    table = speed_table(results, {"ONNX Runtime": "theirs"}, {"Sluice": "ours"})
    publish("others", table, to_docs=len(sys.argv) == 1)


if __name__ == "__main__":
    main()
