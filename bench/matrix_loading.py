"""Counts the builds of pairwise matrices, and times how long Bazel takes to load a test in each.

usage: python3 bench/matrix_loading.py

It rewrites its table in the manual.
"""

import statistics
import subprocess
import tempfile
import time
from pathlib import Path

from harness import ROOT, publish

ROUNDS = 7
MODULE = f"""
bazel_dep(name = "sluice")
local_path_override(module_name = "sluice", path = "{ROOT}")
"""
TABLES = """
load("@sluice//config:feature.bzl", "feature", "variant")
load("@sluice//config:matrix.bzl", "matrix")
FEATURES = [
    feature(
        name = "f%d" % f,
        flag = Label(":flag%d" % f),
        switch = "S%d" % f if {switches} else None,
        variants = {{"v%d" % v: variant() for v in range(size)}},
    )
    for f, size in enumerate({sizes})
]
MATRIX, _rule = matrix(FEATURES, pairwise = True, exclude = {exclude})
ROUND = {round}
"""
BUILD = """
load("@sluice//config:feature.bzl", "feature_targets")
load(":tables.bzl", "FEATURES", "MATRIX")
[feature_targets(each) for each in FEATURES]
MATRIX.test(name = "t", binary = ":program")
"""
CHAIN = [{f"f{f}": "v0", f"f{f + 1}": "v1"} for f in range(11)]
CASES = {
    "4 features, 40 valid combinations": ([4, 3, 2, 2], False, [{"f0": ["v0", "v1"], "f1": "v0"}]),
    "12 features of 3 variants": ([3] * 12, False, []),
    "the same, with 12 switches and 11 exclusions": ([3] * 12, True, CHAIN),
}


def main() -> None:
    rows: list[list[object]] = [["matrix", "builds", "cells", "seconds to load"]]
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch)

        def bazel(*arguments: str) -> str:
            command = [str(ROOT / "tools/offline-bazel"), "7", *arguments]
            result = subprocess.run(command, cwd=root, capture_output=True, text=True, check=True)
            return result.stdout

        (root / "MODULE.bazel").write_text(MODULE)
        (root / "BUILD").write_text(BUILD)
        for name, (sizes, switches, exclude) in CASES.items():
            seconds = []
            for turn in range(ROUNDS):  # A changed file is loaded again.
                text = TABLES.format(sizes=sizes, switches=switches, exclude=exclude, round=turn)
                (root / "tables.bzl").write_text(text)
                start = time.perf_counter()
                targets = bazel("query", "--output=label_kind", "//:all")
                seconds.append(time.perf_counter() - start)
            builds, cells = targets.count(".built_as."), targets.count("cell_test rule")
            rows.append([name, builds, cells, f"{statistics.median(seconds):.2f}"])
        bazel("clean", "--expunge")
    publish("matrix_loading", rows, to_docs=True)


if __name__ == "__main__":
    main()
