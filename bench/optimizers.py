"""ONNX Runtime's tools that rewrite a model, each as a function from one file to another."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import onnx
import onnxruntime
import quantizer
from models import Feeds
from onnxruntime import quantization
from onnxruntime.quantization.matmul_bnb4_quantizer import MatMulBnb4Quantizer
from onnxruntime.quantization.matmul_nbits_quantizer import MatMulNBitsQuantizer
from onnxruntime.transformers import optimizer

# It takes the source, the path to write, and inputs to calibrate with.
Tool = Callable[[Path, Path, list[Feeds]], None]


def _graph(level: str, source: Path, path: Path, _: list[Feeds]) -> None:
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = getattr(onnxruntime.GraphOptimizationLevel, level)
    options.optimized_model_filepath = str(path)
    onnxruntime.InferenceSession(source, options)


def _transformer(family: str, source: Path, path: Path, _: list[Feeds]) -> None:
    optimizer.optimize_model(str(source), family).save_model_to_file(str(path))


def _dynamic(source: Path, path: Path, _: list[Feeds]) -> None:
    # It cannot infer the types of what com.microsoft's ops give.
    options = {"DefaultTensorType": onnx.TensorProto.FLOAT}
    quantization.quantize_dynamic(source, path, extra_options=options)


def _static(form: str, source: Path, path: Path, samples: list[Feeds]) -> None:
    quantizer.write(source, samples, form, path)


def _contrib_qdq(source: Path, path: Path, samples: list[Feeds]) -> None:
    reader = quantizer._Samples(samples)
    options = {"UseQDQContribOps": True}
    quantization.quantize_static(source, path, reader, per_channel=True, extra_options=options)


def _n_bits(source: Path, path: Path, _: list[Feeds]) -> None:
    tool = MatMulNBitsQuantizer(onnx.load(source), block_size=32)
    tool.process()
    tool.model.save_model_to_file(str(path))


def _bnb4(source: Path, path: Path, _: list[Feeds]) -> None:
    tool = MatMulBnb4Quantizer(onnx.load(source), MatMulBnb4Quantizer.NF4, block_size=64)
    tool.process()
    tool.model.save_model_to_file(str(path))


OPTIMIZERS: dict[str, Tool] = {
    "basic": partial(_graph, "ORT_ENABLE_BASIC"),
    "extended": partial(_graph, "ORT_ENABLE_EXTENDED"),
    "all": partial(_graph, "ORT_ENABLE_ALL"),
    **{family: partial(_transformer, family) for family in optimizer.MODEL_TYPES},
}
# These round activations too, so that two engines agree less closely.
QUANTIZERS: dict[str, Tool] = {
    "dynamic": _dynamic,
    "qoperator": partial(_static, "QOperator"),
    "qdq": partial(_static, "QDQ"),
    "contrib_qdq": _contrib_qdq,
}
TOOLS: dict[str, Tool] = {**OPTIMIZERS, **QUANTIZERS, "nbits": _n_bits, "bnb4": _bnb4}
