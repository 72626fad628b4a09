"""What the benchmarks share: building the contenders, interleaving them, and printing tables."""

import json
import os
import shutil
import signal
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any, Self

import cpu
import manual
import overview

ROOT = Path(__file__).resolve().parent.parent
SCRATCH = tempfile.TemporaryDirectory(prefix="sluice-bench-")

Figures = dict[str, float]


@cache
def build(target: str, variant: str, checkout: Path = ROOT) -> Path:
    """Returns a copy of the binary, since the next variant's build overwrites it."""
    command = ["tools/bazel", "build", "--noshow_progress", f"--config={variant}", target]
    subprocess.run(command, cwd=checkout, check=True)
    built = checkout / "bazel-bin" / target.removeprefix("//").replace(":", "/")
    return Path(shutil.copy(built, tempfile.mkdtemp(dir=SCRATCH.name)))


def build_python_package() -> Path:
    """Returns the folder to import it from."""
    command = ["tools/bazel", "build", "--noshow_progress", "--config=mkl_threadpool"]
    subprocess.run([*command, "//python:package"], cwd=ROOT, check=True)
    return Path(shutil.copytree(ROOT / "bazel-bin/python/site", Path(SCRATCH.name, "site")))


def run_json(*command: object) -> Any:
    return json.loads(subprocess.check_output([str(word) for word in command]))


def onnxruntime(*arguments: object) -> Figures:
    """Runs a load on ONNX Runtime, in a process of its own."""
    figures: Figures = run_json(sys.executable, ROOT / "bench/onnxruntime_load.py", *arguments)
    return figures


class Worker:
    """A process that prints a line when it is ready, then answers one JSON request a line.

    It is stopped between turns, so that its threads cannot spin in another's.
    """

    def __init__(self, *command: object) -> None:
        pipe = subprocess.PIPE
        self.process = subprocess.Popen(list(map(str, command)), stdin=pipe, stdout=pipe, text=True)
        self._answer()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.process.kill()
        self.process.wait()

    def _answer(self) -> str:
        assert self.process.stdout
        line: str = self.process.stdout.readline()
        if not line:
            sys.exit(f"a worker ended with status {self.process.wait()}: {self.process.args!r}")
        self.process.send_signal(signal.SIGSTOP)
        return line

    def pin(self, cores: int) -> None:
        """To the same cores as other workers, since a virtual machine's differ in speed."""
        chosen = sorted(os.sched_getaffinity(0))[:cores]
        for thread in Path(f"/proc/{self.process.pid}/task").iterdir():
            os.sched_setaffinity(int(thread.name), chosen)

    def ask(self, request: dict[str, Any]) -> Figures:
        self.process.send_signal(signal.SIGCONT)
        print(json.dumps(request, default=str), file=self.process.stdin, flush=True)
        figures: Figures = json.loads(self._answer())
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


def bold(ratio: float) -> str:
    return f"**{ratio:.2f}**"


def setting_name(variant: str, threads: int) -> str:
    return f"`{variant}`, {threads} thread{'s' * (threads > 1)}"


def print_row(cells: Sequence[object]) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def print_header(cells: Sequence[str]) -> None:
    print()
    print_row(cells)
    print_row(["---"] * len(cells))


def publish(name: str, rows: manual.Rows, to_docs: bool, names_cpu: bool = True) -> None:
    """Prints a table, whose first row is its header, and may put it in the manual."""
    table = manual.markdown(rows, cpu.describe() if names_cpu else None)
    print(f"\n{table}", end="", flush=True)
    if to_docs:
        manual.write(name, table)
        overview.update()
