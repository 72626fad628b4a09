"""What each precision and each quantised file makes of real inputs, beside ONNX Runtime.

usage: bench/python bench/accuracy.py

It rewrites its tables in docs/accuracy.md. The inputs are crops of photographs, and sentences of
Python's own manual. The reference is the float original on ONNX Runtime.
"""

import re
from collections.abc import Callable
from functools import partial
from pathlib import Path
from pydoc_data.topics import topics
from typing import Any

import contest
import engines
import numpy as np
import pictures
from harness import SCRATCH, publish
from models import MINILM, Feeds, model_path

INPUTS = 200


def photographs() -> list[Feeds]:
    """Other crops than those that calibrated the files."""
    return [{"image": crop} for crop in pictures.crops(seed=1, count=INPUTS)]


def sentences() -> list[Feeds]:
    from transformers import AutoTokenizer

    tokenizer = AutoTokenizer.from_pretrained(MINILM)
    text = " ".join(" ".join(topics.values()).split())
    found = sorted(set(re.findall(r"(?<=\. )[A-Z][A-Za-z ,]{60,200}\.", text)))[:INPUTS]
    return [
        dict(tokenizer(each, return_tensors="np", return_token_type_ids=True)) for each in found
    ]


# The float original, its quantised file, and the inputs.
CASES: dict[str, tuple[str, str, Callable[[], list[Feeds]]]] = {
    "ResNet-18": ("resnet18", "resnet18_qoperator_int8", photographs),
    "ResNet-50": ("resnet50", "resnet50_qdq_int8", photographs),
    "MiniLM": ("minilm", "minilm_int8", sentences),
}


def answers(start: contest.Start, model: str, inputs: list[Feeds]) -> Any:
    """A row for each input: the logits of a photograph, or the mean embedding of a sentence."""
    outputs = Path(SCRATCH.name, "outputs.npz")
    rows = []
    with start(model_path(model), 2) as worker:
        for feeds in inputs:
            worker.ask({"inputs": engines.saved(feeds), "outputs": outputs, "ms": 0})
            output = np.load(outputs)["first"][0]
            rows.append(output.mean(axis=0) if output.ndim > 1 else output)
    return np.array(rows)


def decisions(rows: Any, are_embeddings: bool) -> Any:
    """The likeliest class, or the nearest other sentence."""
    if not are_embeddings:
        return rows.argmax(axis=1)
    directions = rows / np.linalg.norm(rows, axis=1, keepdims=True)
    return (directions @ directions.T - 2 * np.eye(len(rows))).argmax(axis=1)


def main() -> None:
    peer = contest.PEERS["ONNX Runtime"]
    runs = [
        ("accuracy_int8", "Sluice", contest.ours("on")),
        ("accuracy_int8", "ONNX Runtime", peer),
    ]
    if contest.has_bfloat16():  # Elsewhere that precision computes in float32.
        runs.append(("accuracy_bfloat16", "Sluice", contest.ours("on", "bfloat16")))
    header = ["model", "engine", "same decision", "mean error", "largest error"]
    tables = {table: [header] for table, _, _ in runs}
    for case, (original, quantised, make_inputs) in CASES.items():
        inputs = make_inputs()
        expected = answers(peer, original, inputs)
        decide = partial(decisions, are_embeddings=make_inputs is sentences)
        for table, engine, start in runs:
            actual = answers(start, quantised if table == "accuracy_int8" else original, inputs)
            same = np.mean(decide(actual) == decide(expected))
            errors = abs(actual - expected).max(axis=1) / abs(expected).max(axis=1)
            tables[table].append(
                [case, engine, f"{same:.1%}", f"{errors.mean():.3f}", f"{errors.max():.3f}"]
            )
    for table, rows in tables.items():
        publish(table, rows, to_docs=True)


if __name__ == "__main__":
    main()
