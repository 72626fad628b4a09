"""The classes that ONNX Runtime writes in Python."""

from sluice.onnxruntime._binding import IOBinding
from sluice.onnxruntime._session import InferenceSession
from sluice.onnxruntime._values import OrtValue

__all__ = ["IOBinding", "InferenceSession", "OrtValue"]
