"""Checks files that ONNX Runtime's tools rewrote against its answers, and times them.

usage: bench/python bench/optimized_files.py [--check | --docs] [MODEL.TOOL[.TOOL...] ...]

`speed` is the time of the original, which is the file before the last tool, over the file's own.
Both run on Sluice, in turns, with one thread. With --check nothing is timed. --docs puts the
range of the optimisers' files in the manual.
"""

import sys
from pathlib import Path

import contest
import engines
import numpy as np
import onnx
import onnxruntime
from check_models import QUANTISED_TOLERANCE, TOLERANCE
from harness import SCRATCH, bold, print_header, print_row, publish
from models import MODELS, Feeds, model_path, photos, sentence
from optimizers import OPTIMIZERS, QUANTIZERS, TOOLS

ROUNDS = 21
FILES = [
    "minilm.basic", "minilm.extended", "minilm.bert", "minilm.dynamic.extended",
    "minilm.bert.dynamic", "minilm.bert.dynamic.extended", "minilm.nbits", "minilm.bnb4",
    "distilbert.extended", "distilgpt2.gpt2", "vit.extended", "resnet18.extended",
    "resnet18.qdq.extended", "resnet18.qoperator.all", "resnet18.contrib_qdq",
    "mobilenetv2.extended",
]  # fmt: skip


def path_of(name: str) -> Path:
    """Each file is made once, beside the model that it comes from."""
    original, _, tool = name.rpartition(".")
    if not original:
        return model_path(name)
    source = path_of(original)
    path = source.with_name(f"{name}.onnx")
    if not path.exists():
        unfinished = path.with_suffix(".partial.onnx")
        TOOLS[tool](source, unfinished, MODELS[name.split(".")[0]].samples())
        unfinished.rename(path)
    return path


def feeds_for(name: str) -> Feeds:
    """The transformer optimiser narrows the inputs to int32."""
    model = name.split(".")[0]
    usual = {"minilm": sentence(128), "resnet18": photos(), "mobilenetv2": photos()}
    feeds = usual.get(model) or MODELS[model].samples()[-1]
    inputs = onnx.load(path_of(name)).graph.input
    types = {each.name: each.type.tensor_type.elem_type for each in inputs}
    return {
        key: value.astype(onnx.helper.tensor_dtype_to_np_dtype(types[key]))
        for key, value in feeds.items()
    }


def as_quantized(name: str) -> str | None:
    """The file as its quantiser wrote it, if one did."""
    while name and name.rpartition(".")[2] not in QUANTIZERS:
        name = name.rpartition(".")[0]
    return name or None


def error_of(name: str) -> float:
    """In the first output, as a share of the largest."""
    # Without VNNI its sums saturate, and the cure does not work on a file that it has optimised.
    reference = as_quantized(name) or name
    options = onnxruntime.SessionOptions()
    options.add_session_config_entry("session.x64quantprecision", "1")
    session = onnxruntime.InferenceSession(path_of(reference), options)
    expected = session.run(None, feeds_for(reference))[0]
    outputs = Path(SCRATCH.name, "outputs.npz")
    with contest.ours("on")(path_of(name), 1) as worker:
        worker.ask({"inputs": engines.saved(feeds_for(name)), "outputs": outputs, "ms": 1})
    return float(abs(np.load(outputs)["first"] - expected).max() / abs(expected).max())


def times_of(names: list[str]) -> list[float]:
    first, second = (contest.ours("on")(path_of(name), 1) for name in names)
    with first, second:
        for name, worker in zip(names, (first, second), strict=True):
            worker.ask({"inputs": engines.saved(feeds_for(name)), "ms": 100})
            worker.pin(1)
        turns = [
            [worker.ask({"ms": 10})["ms"] for worker in (first, second)] for _ in range(ROUNDS)
        ]
    return list(contest.steady_medians(np.array(turns)))


def main() -> int:
    is_timed = "--check" not in sys.argv
    names = [word for word in sys.argv[1:] if word not in ["--check", "--docs"]] or FILES
    for name in names:
        path_of(name)  # The tools print, and would break up the table.
    print_header(["file", "error", *["original, ms", "file, ms", "speed"] * is_timed])
    passed = True
    speeds = []
    for name in names:
        error = error_of(name)
        passed &= error <= (QUANTISED_TOLERANCE if as_quantized(name) else TOLERANCE)
        cells = [name, f"{error:.1e}"]
        if is_timed:
            original, own = times_of([name.rpartition(".")[0], name])
            cells += [f"{original:.3g}", f"{own:.3g}", bold(original / own)]
            if name.rpartition(".")[2] in OPTIMIZERS:
                speeds.append(original / own)
        print_row(cells)
    if speeds:
        header = ["optimised files", "lowest speed", "highest speed"]
        row = [len(speeds), f"{min(speeds):.2f}", f"{max(speeds):.2f}"]
        publish("optimized_files", [header, row], passed and "--docs" in sys.argv)
    return 0 if passed else 1


if __name__ == "__main__":
    sys.exit(main())
