"""Small models of the random, Fourier and region ops, in forms that ONNX's node tests lack."""

import onnx
import onnx.parser

GRAPHS = {
    "dft_of_a_prime_length": """g (float[2, 5, 2] x) => (y) <int64 n = {37}> {
        y = DFT<inverse=1, onesided=1>(x, n)
    }""",
    "stft_of_rank_2": """g (float[2, 9] x) => (y) <int64 step = {2}, float[3] window = {1, 2, 1}> {
        y = STFT(x, step, window)
    }""",
    "mel_weight_matrix": """g () => (y)
        <int32 bands = {3}, int32 n = {16}, int32 rate = {800}, float lo = {9}, float hi = {400}> {
        y = MelWeightMatrix(bands, n, rate, lo, hi)
    }""",
    "deform_conv_in_groups": """g (float[1, 6, 5] x, float[2, 3, 2] w, float[1, 6, 3] by) => (y) {
        y = DeformConv<group=2, offset_group=3, dilations=[2], pads=[1, 1], strides=[2]>(x, w, by)
    }""",
    "max_roi_pool": """g (float[2, 2, 4, 4] x) => (y) <float[1, 5] regions = {1, 0, 2, 6, 9}> {
        y = MaxRoiPool<pooled_shape=[2, 3], spatial_scale=0.5>(x, regions)
    }""",
    "multinomial": "g (float[2, 3] x) => (y) { y = Multinomial<sample_size=4, dtype=7>(x) }",
    "random_normal": "g () => (y) { y = RandomNormal<shape=[2, 3], seed=1.0, dtype=10>() }",
    "random_uniform_like": "g (float[3] x) => (y) { y = RandomUniformLike<high=2.0>(x) }",
}


def models() -> dict[str, onnx.ModelProto]:
    header = '<ir_version: 10, opset_import: ["": 22]>\n'
    return {name: onnx.parser.parse_model(header + graph) for name, graph in GRAPHS.items()}
