"""What a call from Java costs, beyond the same run in C++ by `sluice bench`.

usage: bench/python bench/java_call.py [VARIANT]
"""

import subprocess
import sys
from functools import partial
from pathlib import Path

import onnx
import onnx.parser
from harness import (
    ROOT,
    SCRATCH,
    Figures,
    Worker,
    build,
    interleave,
    print_header,
    print_row,
    run_json,
)

ROUNDS = 9
SECONDS = 0.3
GRAPHS = {
    "one input": "g (float[4] x) => (float[4] y) { y = Relu(x) }",
    "three inputs, two outputs": """
        g (float[4] a, float[4] b, float[4] c) => (float[4] y, float[4] z) {
            y = Add(a, b)
            z = Mul(a, c)
        }""",
}


def output_of(*command: str) -> str:
    return subprocess.check_output(command, cwd=ROOT, text=True).strip()


def in_cpp(sluice: Path, model: Path) -> Figures:
    figures = run_json(sluice, "bench", model, "--seconds", SECONDS, "--json")
    return {"median_ms": figures["median_ms"]}


def main(variant: str = "mkl_threadpool") -> None:
    sluice = build("//cli:sluice", variant)
    target = ["--noshow_progress", f"--config={variant}", "//java:jar"]
    output_of("tools/bazel", "build", *target)
    jar = ROOT / output_of("tools/bazel", "cquery", "--output=files", *target)
    java = Path(output_of("tools/install-env", "bazel"), "lib/jvm/bin/java")
    model = Path(SCRATCH.name, "model.onnx")
    program = [
        java,
        "--enable-native-access=ALL-UNNAMED",
        "-cp",
        jar,
        ROOT / "bench/java_call.java",
    ]

    print_header(["model", "C++, µs", "`run` adds, µs", "a whole request adds, µs"])
    for name, graph in GRAPHS.items():
        onnx.save(onnx.parser.parse_model('<opset_import: ["": 21]>' + graph), model)
        with (
            Worker(*program, model, "run", SECONDS) as run,
            Worker(*program, model, "request", SECONDS) as request,
        ):
            contenders = {
                "C++": partial(in_cpp, sluice, model),
                "run": partial(run.ask, {}),
                "request": partial(request.ask, {}),
            }
            base, *calls = (1000 * f["median_ms"] for f in interleave(contenders, ROUNDS).values())
        print_row([name, f"{base:.1f}", *(f"{us - base:.1f}" for us in calls)])


if __name__ == "__main__":
    main(*sys.argv[1:])
