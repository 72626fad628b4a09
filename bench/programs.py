"""Checks that packages written for ONNX Runtime give its results on sluice.onnxruntime.

usage: bench/python bench/programs.py [--time | --docs] [PROGRAM...]
"""

import argparse
import os
import pickle
import sys
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from harness import ROOT, SCRATCH, Worker, bold, build_python_package, interleave, publish
from program_cases import PROGRAMS, Results

ROUNDS = 15


def results_of(worker: Worker) -> Results:
    path = Path(SCRATCH.name, "results.npz")
    worker.ask({"save": path})
    return dict(np.load(path))


def difference(actual: Any, expected: Any) -> float:
    if actual.shape != expected.shape:
        return np.inf
    if expected.dtype.kind != "f":
        return 0 if np.array_equal(actual, expected) else np.inf
    return float(np.nan_to_num(abs(actual - expected).max() / abs(expected).max(), nan=np.inf))


def check(name: str, site: Path, timed: bool) -> tuple[list[str], bool]:
    """The program's row, and whether it passed."""
    program = PROGRAMS[name]
    given = Path(SCRATCH.name, "input.pickle")
    given.write_bytes(pickle.dumps(program.make_input()))
    command = [sys.executable, ROOT / "bench/program_worker.py", name, given]
    with Worker(*command) as theirs, Worker(*command, site) as ours:
        expected, actual = results_of(theirs), results_of(ours)
        if not program.is_sensible(expected) or actual.keys() != expected.keys():
            sys.exit(f"{name} gave {actual} on Sluice, and {expected} on ONNX Runtime")
        differences = {key: difference(actual[key], expected[key]) for key in expected}
        row = [f"`{name}`", program.work, f"{max(differences.values()):.0e}"]
        if timed:
            turns = {"theirs": partial(theirs.ask, {}), "ours": partial(ours.ask, {})}
            theirs_ms, ours_ms = (each["ms"] for each in interleave(turns, ROUNDS).values())
            row += [f"{theirs_ms:.1f}", f"{ours_ms:.1f}", bold(theirs_ms / ours_ms)]
    print(*row, file=sys.stderr)
    wrong = [key for key, error in differences.items() if error > program.tolerance]
    for key in wrong:
        print(f"{name}: {key} is {actual[key]}: expected {expected[key]}", file=sys.stderr)
    return row, not wrong


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("programs", nargs="*", metavar="PROGRAM", help=", ".join(PROGRAMS))
    parser.add_argument("--time", action="store_true", help="also time both engines, in turns")
    parser.add_argument("--docs", action="store_true", help="time them, and rewrite the manual")
    parser.add_argument("--site", type=Path, help="the folder of a package that is already built")
    arguments = parser.parse_args()
    if unknown := set(arguments.programs) - set(PROGRAMS):
        parser.error(f"no program is named '{min(unknown)}'")
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    site = arguments.site or build_python_package()

    timed = arguments.time or arguments.docs
    results = [check(name, site, timed) for name in arguments.programs or PROGRAMS]
    rows, passed = zip(*results, strict=True)
    times = ["ONNX Runtime, ms", "Sluice, ms", "speed-up"] if timed else []
    header = ["package", "work", "largest difference", *times]
    publish("programs", [header, *rows], arguments.docs and all(passed))
    return 0 if all(passed) else 1


if __name__ == "__main__":
    sys.exit(main())
