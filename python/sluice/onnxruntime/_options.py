"""The options of a session and of a run, and what Sluice makes of them."""

import copy
from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import Enum, IntEnum
from numbers import Integral
from typing import Any, Self

from sluice import _core
from sluice.onnxruntime._errors import cannot_honour
from sluice.onnxruntime._values import OrtValue


class _Choice(IntEnum):
    __str__ = Enum.__str__


class ExecutionMode(_Choice):
    ORT_SEQUENTIAL = 0
    ORT_PARALLEL = 1


class ExecutionOrder(_Choice):
    DEFAULT = 0
    PRIORITY_BASED = 1
    MEMORY_EFFICIENT = 2


class GraphOptimizationLevel(_Choice):
    ORT_DISABLE_ALL = 0
    ORT_ENABLE_BASIC = 1
    ORT_ENABLE_EXTENDED = 2
    ORT_ENABLE_LAYOUT = 3
    ORT_ENABLE_ALL = 99


_MOST_THREADS = 1024  # Sluice refuses more, and would keep to its budget anyway.
_NO_FILES = "it writes no models"
_NO_OUTSIDE_WEIGHTS = "it reads external weights from beside the model's file"

# Entries that would change what a session does, unless they have a harmless value. The others
# steer ONNX Runtime's own optimiser, allocator and pools.
_HARMLESS_VALUES = ("", "0", "ONNX")
_REFUSED_ENTRIES = {
    "ep.context_enable": _NO_FILES,
    "session.collect_node_memory_stats_to_file": "it counts no memory by node",
    "session.disable_cpu_ep_fallback": "it runs on the CPU alone",
    "session.intra_op_thread_affinities": "its threads keep the affinity of the process",
    "session.load_model_format": "it reads ONNX files alone",
    "session.model_external_initializers_file_folder_path": _NO_OUTSIDE_WEIGHTS,
    "session.optimized_model_filepath": _NO_FILES,
}


@dataclass(slots=True, eq=False)
class _Options:
    """Refuses a misspelt name or a wrong type where it is set."""

    logid: str = ""
    log_severity_level: int = -1
    log_verbosity_level: int = 0
    _entries: dict[str, str] = field(default_factory=dict, repr=False)

    def __setattr__(self, name: str, value: Any) -> None:
        declared = self.__dataclass_fields__.get(name)
        if declared is not None and not name.startswith("_"):
            kind: type = type(declared.default)
            if not isinstance(value, Integral if kind in (int, bool) else kind):
                raise TypeError(f"{name} is {value!r}: expected a value of type {kind.__name__}")
            value = kind(value)
        object.__setattr__(self, name, value)

    def _add_entry(self, key: str, value: str) -> None:
        if not isinstance(key, str) or not isinstance(value, str):
            raise TypeError(f"the entry is {key!r}: {value!r}: expected two strings")
        self._entries[key] = value

    def _entry(self, key: str) -> str:
        if key not in self._entries:
            raise RuntimeError(f"{type(self).__name__} has no configuration with key: {key}")
        return self._entries[key]


@dataclass(slots=True, eq=False)
class SessionOptions(_Options):
    """docs/onnxruntime.md says what becomes of each."""

    intra_op_num_threads: int = 0
    inter_op_num_threads: int = 0
    execution_mode: ExecutionMode = ExecutionMode.ORT_SEQUENTIAL
    use_per_session_threads: bool = True
    use_deterministic_compute: bool = False
    enable_profiling: bool = False
    profile_file_prefix: str = "onnxruntime_profile_"
    optimized_model_filepath: str = ""

    # These cannot matter here.
    graph_optimization_level: GraphOptimizationLevel = GraphOptimizationLevel.ORT_ENABLE_ALL
    execution_order: ExecutionOrder = ExecutionOrder.DEFAULT
    enable_cpu_mem_arena: bool = True
    enable_mem_pattern: bool = True
    enable_mem_reuse: bool = True

    _sizes: dict[str, int] = field(default_factory=dict, repr=False)
    _initializers: dict[str, OrtValue] = field(default_factory=dict, repr=False)

    def add_session_config_entry(self, key: str, value: str) -> None:
        self._add_entry(key, value)

    def get_session_config_entry(self, key: str) -> str:
        return self._entry(key)

    def add_free_dimension_override_by_name(self, name: str, size: int) -> None:
        self._sizes[name] = size

    def add_initializer(self, name: str, value: OrtValue) -> None:
        """Only for a weight that the model also lists as an input."""
        self._initializers[name] = value

    def has_providers(self) -> bool:
        return False

    def add_free_dimension_override_by_denotation(self, denotation: str, size: int) -> None:
        raise cannot_honour("an override by denotation", "override the dimension by its name")

    def add_external_initializers(self, names: Sequence[str], values: Sequence[OrtValue]) -> None:
        raise cannot_honour("add_external_initializers", _NO_OUTSIDE_WEIGHTS)

    def add_external_initializers_from_files_in_memory(
        self, names: Sequence[str], buffers: Sequence[Any], lengths: Sequence[int]
    ) -> None:
        raise cannot_honour("add_external_initializers_from_files_in_memory", _NO_OUTSIDE_WEIGHTS)

    def register_custom_ops_library(self, path: str) -> None:
        raise cannot_honour("register_custom_ops_library", f"'{path}' is built for ONNX Runtime")

    def _snapshot(self) -> Self:
        snapshot = copy.copy(self)
        snapshot._entries = {**self._entries}
        snapshot._sizes = {**self._sizes}
        snapshot._initializers = {**self._initializers}
        return snapshot


def keywords_for_sluice(options: SessionOptions) -> dict[str, Any]:
    """Those of sluice.Session. Raises for an option that it cannot honour."""
    if options.optimized_model_filepath:
        raise cannot_honour("optimized_model_filepath", _NO_FILES)
    for key, value in options._entries.items():
        if key in _REFUSED_ENTRIES and value not in _HARMLESS_VALUES:
            raise cannot_honour(f"{key} = '{value}'", _REFUSED_ENTRIES[key])

    def cap(count: int) -> int | None:
        return min(count, _MOST_THREADS) if count > 0 and options.use_per_session_threads else None

    is_parallel = options.execution_mode == ExecutionMode.ORT_PARALLEL
    return {
        # A run's share of several threads depends on the load, and its kernels on that share.
        "threads": 1 if options.use_deterministic_compute else cap(options.intra_op_num_threads),
        "inter_op": cap(options.inter_op_num_threads) if is_parallel else None,
        "flush_denormals": options._entries.get("session.set_denormal_as_zero") == "1",
    }


@dataclass(slots=True, eq=False)
class RunOptions(_Options):
    only_execute_path_to_fetches: bool = False  # The whole model runs either way.

    _stop: _core.StopSource = field(default_factory=_core.StopSource, repr=False)

    @property
    def terminate(self) -> bool:
        """Set from any thread, it ends the runs that have these options, and bars new ones."""
        return self._stop.stop_requested()

    @terminate.setter
    def terminate(self, value: bool) -> None:
        if value:
            self._stop.request_stop()
        elif self.terminate:
            self._stop = _core.StopSource()

    def add_run_config_entry(self, key: str, value: str) -> None:
        self._add_entry(key, value)

    def get_run_config_entry(self, key: str) -> str:
        return self._entry(key)

    def add_active_adapter(self, adapter: object) -> None:
        raise cannot_honour("add_active_adapter", "feed the adapter's weights as inputs")

    @property
    def _gives_memory_back(self) -> bool:
        return "cpu" in self._entries.get("memory.enable_memory_arena_shrinkage", "")
