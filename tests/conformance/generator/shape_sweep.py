"""Every op with each of its axes empty, with each of size 1, and with all of size 1."""

import re

import numpy as np
import onnx
import onnx.parser
from case_file import LAYER_ERROR, Case, Expected, largest
from onnx import helper, numpy_helper
from reference import evaluate, is_float
from shape_table import sweeps


def _variations(sweep):
    """Yields a name, and the size of each axis."""
    written = " ".join([*(operand.axes for operand in sweep.operands if operand), sweep.axes])
    axes = dict.fromkeys(re.findall(r"\b[a-z]\b", written))
    usual = {axis: 2 + index % 4 for index, axis in enumerate(axes)}
    for axis in axes:
        yield f"{axis}_empty", usual | {axis: 0}
        yield f"{axis}_one", usual | {axis: 1}
    if len(axes) > 1:
        yield "all_one", dict.fromkeys(axes, 1)


def _has_any(sizes, listed):
    return any(f"{axis}={size}" in listed.split() for axis, size in sizes.items())


def _model(sweep, sizes, inputs):
    """Declares its inputs, and no types for its outputs."""
    names = [f"x{index}" if operand else '""' for index, operand in enumerate(sweep.operands)]
    results = [f"y{index}" for index in range(sweep.outputs)]
    text = re.sub(r"`(.*?)`", lambda quoted: str(eval(quoted[1], {}, sizes)), sweep.node)
    node = onnx.parser.parse_node(f"{', '.join(results)} = {text}({', '.join(names)})")
    declared = [
        helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(x.dtype), x.shape)
        for name, x in zip(filter(None, node.input), inputs, strict=True)
    ]
    undeclared = list(map(helper.make_empty_tensor_value_info, results))
    opset = sweep.opset or onnx.defs.get_schema(node.op_type, node.domain).since_version
    return helper.make_model(
        helper.make_graph([node], "sweep", declared, undeclared),
        opset_imports=[helper.make_opsetid(node.domain, opset if node.domain else max(opset, 6))],
    )


def _with_constants(model, inputs, are_constant):
    """Returns a copy in which those inputs are weights, and the inputs that remain."""
    copy = onnx.ModelProto()
    copy.CopyFrom(model)
    del copy.graph.input[:]
    fed = []
    for declared, value, is_constant in zip(model.graph.input, inputs, are_constant, strict=True):
        if is_constant:
            copy.graph.initializer.append(numpy_helper.from_array(value, declared.name))
        else:
            copy.graph.input.append(declared)
            fed.append(value)
    return copy, fed


def _results(sweep, sizes, model, inputs):
    """The reference's outputs, which must have the shapes that ONNX's own rules infer."""
    known, _ = _with_constants(model, inputs, [True] * len(inputs))
    inferred = onnx.shape_inference.infer_shapes(known, check_type=True, strict_mode=True)
    types = [output.type.tensor_type for output in inferred.graph.output]
    shapes = [
        [size.dim_value if size.HasField("dim_value") else None for size in declared.shape.dim]
        for declared in types
    ]
    all_empty = all(0 in shape and None not in shape for shape in shapes)
    if all_empty or _has_any(sizes, sweep.zeros):
        results = map(np.zeros, shapes)
    elif sweep.reference:
        results = sweep.reference(*(x.astype(np.float64) if is_float(x) else x for x in inputs))
    else:
        results = evaluate(model, inputs)
    for result, declared, shape in zip(results, types, shapes, strict=True):
        if declared.HasField("shape"):
            pairs = zip(shape, np.shape(result), strict=True)
            assert all(size in (None, actual) for size, actual in pairs), (shape, result.shape)
        yield np.asarray(result).astype(helper.tensor_dtype_to_np_dtype(declared.elem_type))


def _cases_of(name, sweep, sizes):
    random = np.random.default_rng(0)
    operands = [operand for operand in sweep.operands if operand]
    inputs = [operand.make(sizes, random) for operand in operands]
    model = _model(sweep, sizes, inputs)
    meaningless = _has_any(sizes, sweep.meaningless)
    results = [] if meaningless else list(_results(sweep, sizes, model, inputs))
    for declared, result in zip(model.graph.output, results, strict=False):
        number = helper.np_dtype_to_tensor_dtype(result.dtype)
        declared.type.CopyFrom(helper.make_tensor_type_proto(number, result.shape))
    # The inputs are of order one, and a lone output may be a difference of such terms.
    outputs = [Expected(y, absolute=LAYER_ERROR * max(largest(y), 1)) for y in results]

    yield Case(name, model, inputs, outputs)
    if len(inputs) > 1:  # Weights are packed and folded, which is other code.
        weighted = _with_constants(model, inputs, [index > 0 for index in range(len(inputs))])
        yield Case(f"{name}_weights", *weighted, outputs)


def cases(tests_by_op):
    forms = {}
    for sweep in sweeps(tests_by_op):
        op = sweep.node.partition("<")[0]
        forms[op] = forms.get(op, 0) + 1
        for variation, sizes in _variations(sweep):
            name = f"{op}_{forms[op]}_{variation}"
            try:
                yield from _cases_of(name, sweep, sizes)
            except Exception as error:
                error.add_note(f"in the case {name}")
                raise
