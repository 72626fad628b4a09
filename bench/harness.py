"""What the benchmarks share: building the contenders, interleaving them, and printing tables."""

import json
import shutil
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
SCRATCH = tempfile.TemporaryDirectory(prefix="sluice-bench-")

Figures = dict[str, float]


@cache
def build(target: str, variant: str) -> Path:
    """Returns a copy of the binary, since the next variant's build overwrites it."""
    command = ["tools/bazel", "build", "--noshow_progress", f"--config={variant}", target]
    subprocess.run(command, cwd=ROOT, check=True)
    built = ROOT / "bazel-bin" / target.removeprefix("//").replace(":", "/")
    return Path(shutil.copy(built, Path(SCRATCH.name) / f"{built.name}.{variant}"))


def run_json(*command: object) -> Any:
    return json.loads(subprocess.check_output([str(word) for word in command]))


def onnxruntime(*arguments: object) -> Figures:
    """Runs a load on ONNX Runtime, in a process of its own."""
    figures: Figures = run_json(sys.executable, ROOT / "bench/onnxruntime_load.py", *arguments)
    return figures


def interleave(contenders: Mapping[str, Callable[[], Figures]], rounds: int) -> dict[str, Figures]:
    """Takes turns, so that the machine's drift falls on all alike. Returns each figure's median."""
    samples: dict[str, list[Figures]] = {name: [] for name in contenders}
    for _ in range(rounds):
        for name, measure in contenders.items():
            samples[name].append(measure())
    return {
        name: {key: statistics.median(sample[key] for sample in taken) for key in taken[0]}
        for name, taken in samples.items()
    }


def print_row(cells: Sequence[object]) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def print_header(cells: Sequence[str]) -> None:
    print()
    print_row(cells)
    print_row(["---"] * len(cells))
