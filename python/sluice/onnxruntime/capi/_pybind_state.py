"""Another name for onnxruntime_pybind11_state."""

from sluice.onnxruntime.capi.onnxruntime_pybind11_state import *  # noqa: F403
