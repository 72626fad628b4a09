"""Runs ONNX models and eager tensor operations on the CPU.

session = sluice.Session("digits.onnx", threads=2)
(probabilities,) = session.run(None, {"image": image})
"""

import importlib
import typing

from sluice import _core, eager
from sluice._declarations import ModelMetadata, TensorSpec
from sluice._process import Info, configure_threads, info
from sluice._session import CacheStats, Candidate, Session, Step, StepTime

__all__ = [
    "CacheStats",
    "Candidate",
    "Info",
    "ModelMetadata",
    "Session",
    "Step",
    "StepTime",
    "TensorSpec",
    "configure_threads",
    "eager",
    "info",
]
__version__ = _core.VERSION

# Hidden from type checkers, which would then accept any attribute.
if not typing.TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        """Imports sluice.onnxruntime on first use, as most programs have no need of it."""
        if name != "onnxruntime":
            raise AttributeError(f"module 'sluice' has no attribute {name!r}")
        return importlib.import_module("sluice.onnxruntime")
