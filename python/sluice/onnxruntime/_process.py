"""The functions that belong to no session."""

from sluice import _core
from sluice._process import configure_threads, info
from sluice.onnxruntime._errors import cannot_honour

# The release of ONNX Runtime that this package follows. Programs compare it with their minimum.
API_VERSION = "1.32.0"


def get_version_string() -> str:
    return API_VERSION


def get_build_info() -> str:
    return f"Sluice {_core.VERSION} ({info().variant}), with the API of ONNX Runtime {API_VERSION}"


def get_device() -> str:
    return "CPU"


def set_global_thread_pool_sizes(
    intra_op_num_threads: int = 0, inter_op_num_threads: int = 0
) -> None:
    """Sets the process's budget, which branches share. No session may be alive."""
    configure_threads(intra_op_num_threads or None)


def set_seed(seed: int) -> None:
    raise cannot_honour("set_seed", "give each random node a `seed` attribute")


def set_default_logger_severity(severity: int) -> None:
    """Sluice keeps no log."""


def set_default_logger_verbosity(verbosity: int) -> None:
    """Sluice keeps no log."""


def disable_telemetry_events() -> None:
    """Sluice has no telemetry."""


def enable_telemetry_events() -> None:
    """Sluice has no telemetry."""


def preload_dlls(
    cuda: bool = True, cudnn: bool = True, msvc: bool = True, directory: str | None = None
) -> None:
    """Sluice uses none of those libraries."""
