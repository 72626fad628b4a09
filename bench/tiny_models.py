"""Models whose run is nearly all overhead, for the cost of a call from another language."""

from collections.abc import Iterator
from pathlib import Path

import onnx
import onnx.parser
from harness import SCRATCH, run_json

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


def tiny_models() -> Iterator[tuple[str, Path]]:
    for name, graph in GRAPHS.items():
        path = Path(SCRATCH.name, f"{name}.onnx")
        onnx.save(onnx.parser.parse_model('<opset_import: ["": 21]>' + graph), path)
        yield name, path


def cpp_us(command: Path, model: Path) -> float:
    figures = run_json(command, "bench", model, "--seconds", SECONDS, "--json")
    return 1000 * float(figures["median_ms"])
