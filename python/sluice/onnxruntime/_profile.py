"""What `enable_profiling` writes: a trace in Chrome's format, as ONNX Runtime's is."""

import json
import os
import threading
import time
from datetime import datetime
from pathlib import Path
from typing import Any

from sluice import _core
from sluice._session import _step
from sluice.onnxruntime._providers import CPU

_MOST_EVENTS = 1_000_000  # So that a server which never ends its profile does not fill memory.


class Profile:
    def __init__(self, prefix: str) -> None:
        self.start_ns = time.time_ns()
        self._origin = time.monotonic()  # The clock of the steps' times too.
        self._path = f"{prefix}_{datetime.now():%Y-%m-%d_%H-%M-%S_%f}.json"
        self._events: list[dict[str, Any]] = []

    def add_loading(self) -> None:
        self._add("Session", "session_initialization", self._origin, time.monotonic())

    def add_run(self, start: float, steps: "list[_core._TimedStep]") -> None:
        end = time.monotonic()
        for fields, began, seconds in steps:
            step = _step(fields)
            details = {"op_name": step.op, "provider": CPU, "kernel": step.kernel}
            self._add("Node", f"{step.name}_kernel_time", began, began + seconds, **details)
        self._add("Session", "model_run", start, end)

    def write(self) -> str:
        """Returns the file's path."""
        Path(self._path).write_text(json.dumps(self._events))
        return self._path

    def _add(self, category: str, name: str, start: float, end: float, **details: str) -> None:
        if len(self._events) >= _MOST_EVENTS:
            return
        event = {
            "cat": category,
            "name": name,
            "ph": "X",
            "pid": os.getpid(),
            "tid": threading.get_native_id(),
            "ts": round(1e6 * (start - self._origin)),
            "dur": round(1e6 * (end - start)),
            "args": details,
        }
        self._events.append(event)
