"""Quantises a float model with ONNX Runtime's own tool, as its users do."""

import tempfile
from pathlib import Path
from typing import Any

from onnxruntime import quantization


class _Samples(quantization.CalibrationDataReader):
    def __init__(self, samples: list[dict[str, Any]]) -> None:
        self.remaining = iter(samples)

    def get_next(self) -> dict[str, Any] | None:
        return next(self.remaining, None)


def write(source: Path, samples: list[dict[str, Any]], form: str, path: Path) -> None:
    """`form` is QDQ, whose activations are signed by default, or QOperator, with unsigned ones."""
    with tempfile.TemporaryDirectory() as folder:
        prepared = Path(folder, "prepared.onnx")
        quantization.quant_pre_process(source, prepared, skip_symbolic_shape=True)
        quantization.quantize_static(
            prepared,
            path,
            _Samples(samples),
            quant_format=quantization.QuantFormat[form],
            per_channel=True,
            activation_type=quantization.QuantType["QInt8" if form == "QDQ" else "QUInt8"],
        )
