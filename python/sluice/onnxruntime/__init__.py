"""The part of ONNX Runtime's Python API that programs use for inference on a CPU, over Sluice.

import sluice.onnxruntime

sluice.onnxruntime.install()  # From here on, `import onnxruntime` gives this module.
"""

from sluice._declarations import ModelMetadata
from sluice.onnxruntime import capi
from sluice.onnxruntime._binding import IOBinding
from sluice.onnxruntime._install import install
from sluice.onnxruntime._options import (
    ExecutionMode,
    ExecutionOrder,
    GraphOptimizationLevel,
    RunOptions,
    SessionOptions,
)
from sluice.onnxruntime._process import (
    API_VERSION,
    disable_telemetry_events,
    enable_telemetry_events,
    get_build_info,
    get_device,
    get_version_string,
    preload_dlls,
    set_default_logger_severity,
    set_default_logger_verbosity,
    set_global_thread_pool_sizes,
    set_seed,
)
from sluice.onnxruntime._providers import get_all_providers, get_available_providers
from sluice.onnxruntime._session import InferenceSession
from sluice.onnxruntime._signature import NodeArg
from sluice.onnxruntime._values import OrtValue

__all__ = [
    "ExecutionMode",
    "ExecutionOrder",
    "GraphOptimizationLevel",
    "IOBinding",
    "InferenceSession",
    "ModelMetadata",
    "NodeArg",
    "OrtValue",
    "RunOptions",
    "SessionOptions",
    "capi",
    "disable_telemetry_events",
    "enable_telemetry_events",
    "get_all_providers",
    "get_available_providers",
    "get_build_info",
    "get_device",
    "get_version_string",
    "install",
    "preload_dlls",
    "set_default_logger_severity",
    "set_default_logger_verbosity",
    "set_global_thread_pool_sizes",
    "set_seed",
]
__version__ = API_VERSION
