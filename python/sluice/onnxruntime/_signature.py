"""A model's inputs and outputs, and how a caller's values are fitted to them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from sluice._declarations import TensorSpec
from sluice._session import Session
from sluice.onnxruntime._element_types import BY_TENSOR_TYPE
from sluice.onnxruntime._errors import InvalidArgument, cannot_honour
from sluice.onnxruntime._values import OrtValue


@dataclass(frozen=True)
class NodeArg:
    name: str
    type: str
    shape: list[int | str | None]  # Also empty where the model declares none.


class Signature:
    def __init__(
        self, session: Session, sizes: Mapping[str, int], initializers: Mapping[str, OrtValue]
    ) -> None:
        """
        Args:
            sizes: for symbolic dimensions, by name.
            initializers: to use in place of the model's own.
        """
        self.inputs = [_node_arg(spec, sizes) for spec in session.get_inputs()]
        self.weights = [_node_arg(spec, sizes) for spec in session.get_overridable_initializers()]
        self.outputs = [_node_arg(spec, sizes) for spec in session.get_outputs()]
        self.input_types = {arg.name: _held_type(arg) for arg in self.inputs + self.weights}
        self._required = [spec.name for spec in session.get_inputs() if not spec.optional]
        self._output_index = {arg.name: i for i, arg in enumerate(self.outputs)}
        self._fixed_sizes = [
            (spec.name, axis, sizes[symbol])
            for spec in session.get_inputs()
            for axis, symbol in enumerate(spec.shape or ())
            if isinstance(symbol, str) and symbol in sizes
        ]
        if fixed := initializers.keys() - {arg.name for arg in self.weights}:
            option = f"add_initializer('{min(fixed)}')"
            raise cannot_honour(option, "the model must list that weight as an input")
        self._initializers = {name: value._value for name, value in initializers.items()}

    def feeds(self, given: Mapping[str, Any]) -> dict[str, Any]:
        """As sluice.Session takes them. It checks the names, types and shapes."""
        feeds = self._initializers.copy()
        for name, value in given.items():
            if type(value) is np.ndarray:
                feeds[name] = value
            elif value is not None:
                feeds[name] = self._converted(name, value)
        for name, axis, size in self._fixed_sizes:
            shape = np.shape(feeds.get(name, ()))
            if axis < len(shape) and shape[axis] != size:
                raise InvalidArgument(
                    f"the input '{name}' has the shape {list(shape)}: "
                    f"expected the overriding size, {size}, on axis {axis}"
                )
        return feeds

    def missing_from(self, feeds: Mapping[str, Any]) -> list[str]:
        return [name for name in self._required if name not in feeds]

    def output_indices(self, names: Sequence[str] | None) -> Sequence[int]:
        if not names:
            return range(len(self.outputs))
        if isinstance(names, str):
            raise TypeError(f"output_names is a str: expected a list, such as [{names!r}]")
        try:
            return [self._output_index[name] for name in names]
        except KeyError as unknown:
            known = ", ".join(map(repr, self._output_index))
            message = f"the model has no output named {unknown}: expected {known}"
            raise InvalidArgument(message) from None

    def wrap_output(self, index: int, value: Any) -> OrtValue:
        return OrtValue(value, _held_type(self.outputs[index]))

    def _converted(self, name: str, value: Any) -> Any:
        if isinstance(value, OrtValue):
            return value._value
        if isinstance(value, np.ndarray):
            return np.asarray(value)  # Without any mask.
        element = BY_TENSOR_TYPE.get(self.input_types.get(name, ""))
        # Python's own values have no element type to keep. NumPy's scalars do.
        is_untyped = isinstance(value, list | tuple) or type(value) in (bool, int, float, str)
        if element is None or not is_untyped:
            return value
        try:
            return np.array(value, element.dtype)
        except (ValueError, TypeError, OverflowError) as error:
            message = f"the input '{name}' cannot become a tensor({element.name}): {error}"
            raise RuntimeError(message) from None


def _node_arg(spec: TensorSpec, sizes: Mapping[str, int]) -> NodeArg:
    declared = [] if spec.contents else spec.shape or []
    shape = [sizes.get(size, size) if isinstance(size, str) else size for size in declared]
    return NodeArg(spec.name, spec.type, shape)


def _held_type(arg: NodeArg) -> str:
    """The type of its value, when it has one."""
    return arg.type[len("optional(") : -1] if arg.type.startswith("optional(") else arg.type
