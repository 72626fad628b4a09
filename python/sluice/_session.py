"""Sessions, in the manner of ONNX Runtime's InferenceSession."""

import operator
import os
import warnings
from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from sluice import _core
from sluice._declarations import ModelMetadata, TensorSpec, spec_of
from sluice._model_source import ModelBytes, ModelFile, ModelSource
from sluice._tuning import TuningFile
from sluice._types import Array, Placement, Precision, Value


@dataclass(frozen=True)
class Candidate:
    """A kernel that was considered for a step."""

    backend: str
    kernel: str
    cost: float | None  # The expected microseconds, unless it declined.
    declined: str | None  # Why it cannot take the step.


@dataclass(frozen=True)
class Step:
    """One step of a plan. A node that became a view or a constant has none."""

    name: str
    op: str
    backend: str  # "stock" or "onednn".
    kernel: str
    reason: str
    fused: tuple[str, ...]  # The other nodes that it computes.

    # These two play no part in equality, as costs vary with the shapes in a loop's body.
    precision: str | None = field(default=None, compare=False)  # Such as "float32".
    candidates: tuple[Candidate, ...] = field(default=(), compare=False)  # The chosen one first.


@dataclass(frozen=True)
class StepTime:
    step: Step
    ms: float  # In one run, however many times a loop took the step.


@dataclass(frozen=True)
class CacheStats:
    """What a session keeps between runs. The counts and the time are since it was loaded."""

    hits: int
    misses: int
    evictions: int
    plan_bytes: int  # What `cache_bytes` bounds.
    packed_weight_bytes: int
    workspace_bytes: int
    planning_ms: float


class Session:
    """A loaded model. Any number of threads may run it at once, and it can be pickled."""

    def __init__(
        self,
        model: str | os.PathLike[str] | bytes,
        *,
        threads: int | None = None,
        onednn: bool | None = None,
        placement: Placement = "auto",
        stock_only: Sequence[str] = (),
        inter_op: int | None = None,
        flush_denormals: bool = False,
        cache_bytes: int | None = None,
        precision: Precision = "high",
        tuning: str | os.PathLike[str] | None = None,
    ) -> None:
        """
        Args:
            model: an ONNX file's path, or its contents.
            threads: the most that compute for this session at once, within the process's budget.
            onednn: overrides ENABLE_ONEDNN_OPTS and the variant's default.
            placement: "onednn" takes oneDNN wherever it supports a node, even if it is slower.
            stock_only: op types and node names that oneDNN may not run.
            inter_op: the most independent branches that run side by side.
            flush_denormals: treats denormal numbers as zero.
            cache_bytes: the ceiling on what is kept for the shapes seen before.
            precision: what a float32 model may trade for speed.
            tuning: a file from `sluice tune`. One for another machine gives a RuntimeWarning.
        """
        if not isinstance(onednn, bool | None):
            raise TypeError(f"onednn is {onednn!r}: expected True, False or None")
        if not isinstance(flush_denormals, bool):
            raise TypeError(f"flush_denormals is {flush_denormals!r}: expected True or False")
        if isinstance(stock_only, str):
            raise TypeError(f"stock_only is {stock_only!r}: expected a list of names")
        if not isinstance(precision, str):
            raise TypeError(f"precision is {precision!r}: expected highest, high or bfloat16")
        source = ModelBytes(model) if isinstance(model, bytes) else ModelFile(model)
        options = {
            "threads": _whole_number("threads", threads, bits=32),
            "onednn": onednn,
            "placement": placement,
            "stock_only": tuple(stock_only),
            "inter_op": _whole_number("inter_op", inter_op, bits=32),
            "flush_denormals": flush_denormals,
            "cache_bytes": _whole_number("cache_bytes", cache_bytes, bits=64),
            "precision": precision,
        }
        tuning_file = None if tuning is None else TuningFile(tuning)
        self.__setstate__(
            {"_version": 2, "_source": source, "_options": options, "_tuning": tuning_file}
        )

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_session"}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        source: ModelSource = state["_source"]
        model = source.path_or_contents()
        # A pickle of version 1 has no number, precision or tuning.
        options = {"precision": "high", **state["_options"]}
        tuning: TuningFile | None = state.get("_tuning")
        with tuning.on_disk() if tuning else nullcontext("") as path:
            self._session, messages = _core.load(
                os.fsencode(model), isinstance(model, Path), tuning=os.fsencode(path), **options
            )
        for message in messages:
            warnings.warn(message, RuntimeWarning, stacklevel=3)
        self._output_index = {spec.name: i for i, spec in enumerate(self.get_outputs())}

    def get_inputs(self) -> list[TensorSpec]:
        """Those that must be fed, unless their type is optional."""
        return [spec_of(fields) for fields in self._session.inputs()]

    def get_overridable_initializers(self) -> list[TensorSpec]:
        """Weights that the model also lists as inputs. Feeding one overrides it."""
        return [spec_of(fields) for fields in self._session.optional_inputs()]

    def get_outputs(self) -> list[TensorSpec]:
        return [spec_of(fields) for fields in self._session.outputs()]

    def get_modelmeta(self) -> ModelMetadata:
        return ModelMetadata(*self._session.metadata())

    def run(
        self,
        output_names: Sequence[str] | None,
        input_feed: Mapping[str, Value],
        *,
        timeout: float | None = None,
        out: Mapping[str, Array] | None = None,
    ) -> list[Any]:
        """Returns the named outputs, or all of them.

        Inputs are read in place, while other Python threads go on. Strings are arrays of str, a
        sequence is a list, a map is a dict, and an empty optional is None.

        Args:
            timeout: in seconds. It is checked between nodes.
            out: arrays for some outputs, by name, each of its output's type and shape. The other
                outputs are new arrays. A cache grows in place if its past is a view of the start
                of the array for its present.
        """
        buffers = None if out is None else _as_dict(out, "out")
        if not output_names:
            return self._session.run(_as_dict(input_feed), timeout, buffers)
        if isinstance(output_names, str):
            raise TypeError(f"output_names is a str: expected a list, such as [{output_names!r}]")
        try:
            wanted = [self._output_index[name] for name in output_names]
        except KeyError as unknown:
            known = ", ".join(map(repr, self._output_index))
            raise ValueError(f"the model has no output named {unknown}: expected {known}") from None
        outputs = self._session.run(_as_dict(input_feed), timeout, buffers)
        return [outputs[i] for i in wanted]

    def explain(self, input_feed: Mapping[str, Value]) -> list[Step]:
        """Runs once, and says which kernel took each step, and why."""
        return [_step(fields) for fields, _, _ in self._session.trace(_as_dict(input_feed))]

    def profile(self, input_feed: Mapping[str, Value], runs: int = 10) -> list[StepTime]:
        """Each step's mean time over some warm runs, the slowest first."""
        if runs < 1:
            raise ValueError(f"runs is {runs}: expected 1 or more")
        self.run(None, input_feed)
        ms: defaultdict[Step, float] = defaultdict(float)
        for _ in range(runs):
            for fields, _, seconds in self._session.trace(_as_dict(input_feed)):
                ms[_step(fields)] += 1000 * seconds / runs
        return sorted((StepTime(*item) for item in ms.items()), key=lambda time: -time.ms)

    def cache_stats(self) -> CacheStats:
        return CacheStats(*self._session.cache_stats())

    def trim(self) -> None:
        """Frees the plans and workspaces that no run is using, and spare forms of the weights."""
        self._session.trim()


def _step(fields: "_core._Step") -> Step:
    return Step(*fields[:-1], tuple(Candidate(*candidate) for candidate in fields[-1]))


def _whole_number(name: str, value: int | None, bits: int) -> int | None:
    """Names the option, which the binding's own refusal would not."""
    if value is None:
        return None
    try:
        number = operator.index(value)
    except TypeError:
        raise TypeError(f"{name} is {value!r}: expected a whole number") from None
    if number.bit_length() >= bits:
        raise ValueError(f"{name} is {number}, which is out of range")
    return number


def _as_dict(arrays: Mapping[str, Any], name: str = "input_feed") -> dict[str, Any]:
    """A copy, which no other thread can change while it is read."""
    try:
        return {**arrays}
    except TypeError:
        found = type(arrays).__name__
        raise TypeError(f"{name} is a {found}: expected a dict of arrays by name") from None
