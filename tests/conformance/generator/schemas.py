"""ONNX's schemas as lines of tab-separated fields: op, opset, part, and the items of that part.

An item lists the spellings that a definition may have, separated by "|". An empty one means that
the definition may lack the item.
"""

from collections import defaultdict

import onnx
from onnx.defs import OpSchema

OLDEST_OPSET = 6
Option = OpSchema.FormalParameterOption

# A definition has one name for an operand: the newest.
RENAMED_INPUTS = {
    ("BatchNormalization", "mean"): "input_mean",
    ("BatchNormalization", "var"): "input_var",
}
KINDS = {"INT", "FLOAT", "STRING", "INTS", "FLOATS", "STRINGS", "TENSOR", "GRAPH"}


def _operand(name, operand, may_be_optional=False):
    if operand.option == Option.Variadic:
        spelling = f"{name} variadic"
        optional = operand.min_arity == 0
    else:
        spelling = name
        optional = operand.option == Option.Optional
    if optional:
        return f"{spelling} optional"
    return f"{spelling}|{spelling} optional" if may_be_optional else spelling


def _inputs(schema, versions):
    ever_optional = {
        operand.name
        for version in versions
        for operand in version.inputs
        if _operand("", operand).endswith("optional")
    }
    for operand in schema.inputs:
        name = RENAMED_INPUTS.get((schema.name, operand.name), operand.name)
        yield _operand(name, operand, operand.name in ever_optional)


def _outputs(versions):
    """Those of the newest version, and then perhaps any that an older one had besides."""
    newest = versions[-1].outputs
    longest = max((version.outputs for version in versions), key=len)
    for operand in newest:
        yield _operand(operand.name, operand)
    for operand in longest[len(newest) :]:
        yield _operand(operand.name, operand) + "|"


def _text(value):
    if isinstance(value, list):
        return ",".join(map(_text, value))
    if isinstance(value, float):
        return f"{value:.9g}"
    return value.decode() if isinstance(value, bytes) else str(value)


def _attributes(schema):
    for name, attribute in sorted(schema.attributes.items()):
        kind = attribute.type.name.removeprefix("SPARSE_")  # The reader makes them dense.
        if kind not in KINDS:
            continue
        spelling = f"{name} {kind.lower()}"
        if attribute.required:
            spelling += " required"
        if attribute.default_value.type:
            spelling += " = " + _text(onnx.helper.get_attribute_value(attribute.default_value))
        yield spelling


def lines():
    revisions_by_op = defaultdict(list)
    for schema in onnx.defs.get_all_schemas_with_history():
        if not schema.domain:
            revisions_by_op[schema.name].append(schema.since_version)
    for op, revisions in sorted(revisions_by_op.items()):
        first = max(min(revisions), OLDEST_OPSET)
        opsets = range(first, onnx.defs.onnx_opset_version() + 1)
        versions = [onnx.defs.get_schema(op, opset) for opset in opsets]
        for opset, schema in zip(opsets, versions, strict=True):
            parts = {"inputs": _inputs(schema, versions), "attributes": _attributes(schema)}
            if opset == first:
                parts["first_opset"] = [str(first if first > OLDEST_OPSET else 1)]
                parts["outputs"] = _outputs(versions)
            for part, items in parts.items():
                yield "\t".join([op, str(opset), part, *items]) + "\n"
