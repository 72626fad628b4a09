"""The size of the command and of its bundled libraries, with and without each op set.

usage: python3 bench/build_sizes.py

It rewrites its table in the manual.
"""

import subprocess
from pathlib import Path

from harness import ROOT, publish

BUILDS = {
    "both": [],
    "`no_vendor_ops`": ["--config=no_vendor_ops"],
    "`no_classical_ops`": ["--config=no_classical_ops"],
    "neither": ["--config=no_vendor_ops", "--config=no_classical_ops"],
}


def megabytes(*paths: Path) -> str:
    return f"{sum(path.stat().st_size for path in paths if path.is_file()) / 1e6:.2f}"


def row(name: str, variant: str, flags: list[str]) -> list[str]:
    command = ["tools/bazel", "build", f"--config={variant}", *flags, "//python:package"]
    subprocess.run(command, cwd=ROOT, check=True, capture_output=True)
    package = ROOT / "bazel-bin/python/site/sluice"
    sizes = [megabytes(package / "bin/sluice"), megabytes(*package.glob("lib/*"))]
    return [f"`{variant}`", name, *sizes]


def main() -> None:
    rows = [["variant", "op sets", "the command, MB", "its libraries, MB"]]
    for variant in ["mkl_threadpool", "no_onednn"]:
        rows += [row(name, variant, flags) for name, flags in BUILDS.items()]
    publish("build_sizes", rows, to_docs=True, names_cpu=False)


if __name__ == "__main__":
    main()
