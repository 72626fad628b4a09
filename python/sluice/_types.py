"""The types that the package's signatures share."""

from collections.abc import Sequence
from typing import Any, Literal, Protocol, TypeAlias

from numpy.typing import ArrayLike, NDArray


class SupportsDLPack(Protocol):
    def __dlpack__(self) -> Any: ...


Input: TypeAlias = ArrayLike | SupportsDLPack
Value: TypeAlias = Input | Sequence["Value"] | dict[Any, Any] | None  # For a model.
Array: TypeAlias = NDArray[Any]
Placement: TypeAlias = Literal["auto", "onednn"]
Precision: TypeAlias = Literal["highest", "high", "bfloat16"]
