"""The extension module, from python/core."""

from collections.abc import Sequence
from typing import Any, TypeAlias

from sluice._types import Array, Input, Value

_Spec: TypeAlias = tuple[str, str | None, list[int | str | None] | None, bool, list[_Spec]]
_Candidate: TypeAlias = tuple[str, str, float | None, str | None]
_Step: TypeAlias = tuple[str, str, str, str, str, tuple[str, ...], str | None, list[_Candidate]]
_TimedStep: TypeAlias = tuple[_Step, float, float]  # With its start and its seconds.

VERSION: str

def info() -> dict[str, Any]: ...
def configure_threads(
    budget: int | None, spin_us: int | None, parallel_threshold_ns: int | None
) -> None: ...

class StopSource:
    def request_stop(self) -> None: ...
    def stop_requested(self) -> bool: ...

class Session:
    def inputs(self) -> list[_Spec]: ...
    def optional_inputs(self) -> list[_Spec]: ...
    def outputs(self) -> list[_Spec]: ...
    def metadata(self) -> tuple[str, str, str, str, str, int, dict[str, str]]: ...
    def run(
        self,
        feeds: dict[str, Value],
        timeout: float | None,
        out: dict[str, Array] | None,
        stop: StopSource | None = None,
        steps: list[_TimedStep] | None = None,
    ) -> list[Any]: ...
    def cache_stats(self) -> tuple[int, int, int, int, int, int, float]: ...
    def trim(self) -> None: ...
    def trace(self, feeds: dict[str, Value]) -> list[_TimedStep]: ...

def load(
    model: bytes,
    is_path: bool,
    threads: int | None,
    onednn: bool | None,
    placement: str,
    stock_only: Sequence[str],
    inter_op: int | None,
    flush_denormals: bool,
    cache_bytes: int | None,
    precision: str,
    tuning: bytes,
) -> tuple[Session, list[str]]: ...
def dtype_of(x: Input) -> str: ...
def apply(function: str, operands: tuple[Input, ...], out: Array | None) -> Array: ...
def cast(x: Input, dtype: str | None, out: Array | None) -> Array: ...
def gather(x: Input, indices: Input, axis: int, out: Array | None) -> Array: ...
def reduce(
    reduction: str, x: Input, axis: Sequence[int] | None, keepdims: bool, out: Array | None
) -> Array: ...
def matmul(a: Input, b: Input, onednn: bool | None, placement: str, out: Array | None) -> Array: ...
def softmax(
    x: Input, axis: int, onednn: bool | None, placement: str, out: Array | None
) -> Array: ...
def log_softmax(
    x: Input, axis: int, onednn: bool | None, placement: str, out: Array | None
) -> Array: ...
def conv(
    x: Input,
    weights: Input,
    bias: Input | None,
    strides: Sequence[int],
    pads: Sequence[int],
    dilations: Sequence[int],
    groups: int,
    onednn: bool | None,
    placement: str,
    out: Array | None,
) -> Array: ...
