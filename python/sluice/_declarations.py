"""What a model's file declares."""

from dataclasses import dataclass

from sluice import _core


@dataclass(frozen=True)
class TensorSpec:
    """What a model declares about an input or an output."""

    name: str
    # As NumPy spells it, such as "float32"; or "string", "sequence" or "map". None is neither
    # declared nor inferable.
    dtype: str | None
    shape: list[int | str | None] | None  # A str is a symbolic size; None is not declared.
    optional: bool = False  # It may be None, and an input may be left out.
    contents: tuple["TensorSpec", ...] = ()  # A sequence's item, or a map's key and value.

    @property
    def type(self) -> str:
        """As ONNX Runtime spells it: "tensor(float)", or "seq(map(int64,tensor(float)))"."""
        match self.contents:
            case (item,):
                required = f"seq({item.type})"
            case (key, value):
                required = f"map({key.dtype},{value.type})"
            case _:
                renamed = {"float32": "float", "float64": "double", None: "undefined"}
                required = f"tensor({renamed.get(self.dtype, self.dtype)})"
        return f"optional({required})" if self.optional else required


@dataclass(frozen=True)
class ModelMetadata:
    """What a model says of itself, under ONNX Runtime's names."""

    producer_name: str
    graph_name: str
    graph_description: str
    domain: str
    description: str
    version: int
    custom_metadata_map: dict[str, str]


def spec_of(fields: "_core._Spec") -> TensorSpec:
    return TensorSpec(*fields[:-1], tuple(map(spec_of, fields[-1])))
