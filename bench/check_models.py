"""Checks real models against ONNX Runtime in all seven cells, with oneDNN placement forced.

usage: bench/python bench/check_models.py [MODEL...]
"""

import subprocess
import sys
from pathlib import Path

import numpy as np
import onnxruntime
from harness import SCRATCH, build, print_header, print_row
from models import MODELS, REAL_MODELS, model_path

TOLERANCE = 1e-4  # Of the largest output.
# A value that rounds the other way moves by a whole step of 1/255, and later layers spread that.
QUANTISED_TOLERANCE = 5e-2
CELLS = [
    *((variant, on) for variant in ["stock", "mkl", "mkl_threadpool"] for on in ["on", "off"]),
    ("no_onednn", "off"),
]


def reference_session(name: str) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    # By default its 8-bit sums saturate at 16 bits on a CPU without VNNI.
    options.add_session_config_entry("session.x64quantprecision", "1")
    return onnxruntime.InferenceSession(model_path(name), options)


def errors_of(name: str) -> list[float]:
    """The largest error in each cell, over the model's samples."""
    inputs, outputs = Path(SCRATCH.name, "inputs.npz"), Path(SCRATCH.name, "outputs.npz")
    session = reference_session(name)
    errors = np.zeros(len(CELLS))
    for feeds in MODELS[name].samples():
        expected = session.run(None, feeds)
        np.savez(inputs, allow_pickle=False, **feeds)
        for cell, (variant, on) in enumerate(CELLS):
            command = [build("//cli:sluice", variant), "run", model_path(name), "-i", inputs]
            options = ["-o", str(outputs), "--onednn", on, "--placement", "onednn"]
            subprocess.run([*map(str, command), *options], check=True)
            for spec, reference in zip(session.get_outputs(), expected, strict=True):
                actual = np.load(outputs)[spec.name]
                alike = actual.shape == reference.shape
                error = abs(actual - reference).max() / abs(reference).max() if alike else np.inf
                errors[cell] = np.maximum(errors[cell], error)
    return list(errors)


def main() -> int:
    for variant, _ in CELLS:
        build("//cli:sluice", variant)
    print_header(["model", *(f"{variant}.{on}" for variant, on in CELLS)])
    passed = True
    for name in sys.argv[1:] or REAL_MODELS:
        errors = errors_of(name)
        print_row([name, *(f"{error:.1e}" for error in errors)])
        tolerance = QUANTISED_TOLERANCE if name.endswith("_int8") else TOLERANCE
        passed &= all(error <= tolerance for error in errors)
    return 0 if passed else 1


if __name__ == "__main__":
    sys.exit(main())
