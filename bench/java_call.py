"""What a call from Java costs, beyond the same run in C++ by `sluice bench`.

usage: bench/python bench/java_call.py [VARIANT]

Without arguments it rewrites its table in the manual.
"""

import statistics
import subprocess
import sys
from pathlib import Path

from harness import ROOT, Worker, build, publish
from tiny_models import ROUNDS, SECONDS, cpp_us, tiny_models


def output_of(*command: str) -> str:
    return subprocess.check_output(command, cwd=ROOT, text=True).strip()


def java_with_jar(variant: str) -> list[object]:
    target = ["--noshow_progress", f"--config={variant}", "//java:jar"]
    output_of("tools/bazel", "build", *target)
    jar = ROOT / output_of("tools/bazel", "cquery", "--output=files", *target)
    java = Path(output_of("tools/install-env", "bazel"), "lib/jvm/bin/java")
    return [java, "--enable-native-access=ALL-UNNAMED", "-cp", jar]


def java_us(worker: Worker) -> float:
    return 1000 * worker.ask({})["median_ms"]


def main(variant: str = "mkl_threadpool") -> None:
    command = build("//cli:sluice", variant)
    program = [*java_with_jar(variant), ROOT / "bench/java_call.java"]
    rows = [["model", "from C++, µs", "`run` adds, µs", "a whole request adds, µs"]]
    for name, model in tiny_models():
        with (
            Worker(*program, model, "run", SECONDS) as run,
            Worker(*program, model, "request", SECONDS) as request,
        ):
            turns = [
                (cpp_us(command, model), java_us(run), java_us(request)) for _ in range(ROUNDS)
            ]
        cpp, *calls = map(statistics.median, zip(*turns, strict=True))
        rows.append([name, f"{cpp:.1f}", *(f"{us - cpp:.1f}" for us in calls)])
    publish("java_call", rows, to_docs=len(sys.argv) == 1)


if __name__ == "__main__":
    main(*sys.argv[1:])
