"""Small models of the ops of com.microsoft, for the model fuzzer to start from."""

import re

import numpy as np
import onnx
import onnx.parser

# An operand's name gives its type and shape: f2x3 is float32[2, 3], and u is one uint8. The first
# is the model's input, and the others are weights.
_TYPES = {"f": np.float32, "i": np.int32, "s": np.int8, "u": np.uint8}
_NODES = [
    "y = Gelu(f2x4)",
    "y = BiasGelu(f2x4, f4)",
    "y = FastGelu(f2x4, f4)",
    "y = QuickGelu<alpha = 1.5>(f2x4)",
    "y = FusedMatMul<alpha = 0.5, transA = 1, transBatchB = 1>(f2x4x3, f4x2x5)",
    "y = TransposeMatMul<transB = 1>(f3x4, f5x4)",
    """y = FusedConv<activation = "Clip", activation_params = [0.0, 6.0], pads = [1, 1, 1, 1]>
        (f1x2x4x4, f3x2x3x3, f3, f1x3x4x4)""",
    'y = FusedGemm<activation = "Elu", activation_alpha = 0.5, transB = 1>(f2x4, f3x4, f3)',
    'y = CDist<metric = "euclidean">(f2x4, f3x4)',
    "y, z, w = EmbedLayerNormalization(i2x3, i2x3, f5x4, f3x4, f2x4, f4, f4, i2x3, i1x3)",
    """y, z = QEmbedLayerNormalization
        (i2x3, i2x3, u5x4, u3x4, u2x4, u4, u4, i2x3, f, f, f, f, f, u, u, u, u, u)""",
    "y = SkipLayerNormalization(f1x2x4, f2x4, f4, f4, f4)",
    "y = SkipSimplifiedLayerNormalization(f1x2x4, f2x4, f4)",
    "y, z = Attention<num_heads = 2>(f1x3x4, f4x12, f12, i1x5, f2x1x2x2x2)",
    "y, z = QAttention<num_heads = 2>(u1x3x4, s4x12, f12, f, f12, i1, u, s12, f2x1x2x2x2)",
    "y = MultiHeadAttention<num_heads = 2, unidirectional = 1>(f1x3x4, f1x3x4, f1x3x4, f12)",
    "y = MatMulBnb4<K = 7, N = 3, block_size = 16, quant_type = 1>(f2x7, u11, f2)",
    "y = MatMulNBits<K = 20, N = 3, block_size = 16>(f2x20, u3x2x8, f3x2, u3x1)",
    "y = QuantizeLinear<axis = 0>(f2x3, f2, s2)",
    "y = DequantizeLinear(u2x3, f, u)",
    "y = DynamicQuantizeMatMul(f2x4, s4x3, f3, s3, f3)",
    "y = QGemm<transB = 1>(u2x4, f, u, s3x4, f3, s3, i3, f, u)",
    "y = QLinearAdd(u2x3, f, u, u3, f, u, f, u)",
    "y = QLinearConv<channels_last = 1>(u1x4x4x2, f, u, s3x2x3x3, f3, s3, f, u, i3)",
    "y = NhwcMaxPool<kernel_shape = [2, 2], strides = [2, 2]>(u1x4x4x2)",
]


def _tensor(name: str) -> onnx.TensorProto:
    shape = [int(size) for size in re.findall(r"\d+", name)]
    return onnx.numpy_helper.from_array(np.ones(shape, _TYPES[name[0]]), name)


def _model(node: onnx.NodeProto) -> onnx.ModelProto:
    node.domain = "com.microsoft"
    first, *weights = map(_tensor, dict.fromkeys(node.input))
    graph = onnx.helper.make_graph(
        [node],
        node.op_type,
        [onnx.helper.make_tensor_value_info(first.name, first.data_type, first.dims)],
        [onnx.helper.make_empty_tensor_value_info(name) for name in node.output],
        weights,
    )
    opsets = [onnx.helper.make_opsetid("", 21), onnx.helper.make_opsetid(node.domain, 1)]
    return onnx.helper.make_model(graph, opset_imports=opsets, ir_version=10)


def vendor_seeds() -> dict[str, onnx.ModelProto]:
    """By a name for each one's file."""
    nodes = map(onnx.parser.parse_node, _NODES)
    return {f"microsoft_{node.op_type}": _model(node) for node in nodes}
