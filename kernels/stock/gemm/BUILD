load("@rules_cc//cc:defs.bzl", "cc_library")
load("//tests/support:matrix.bzl", "runtime_test")

# The one matrix product behind matmul, convolution and attention.
cc_library(
    name = "gemm",
    srcs = [
        "as_gemm.cc",
        "gemm.cc",
        "gemm_block.cc",
        "padder.cc",
        "panel_widener.cc",
        "panels.cc",
        "right_operand.cc",
    ],
    hdrs = [
        "as_gemm.h",
        "gemm.h",
        "gemm_block.h",
        "padder.h",
        "panel_widener.h",
        "panels.h",
        "right_operand.h",
    ],
    implementation_deps = [
        "//core/simd",
    ],
    visibility = ["//kernels/stock:__subpackages__"],
    deps = [
        "//core/backend",
        "//core/ops/standard",
    ],
)

runtime_test(
    name = "gemm_block_test",
    size = "small",
    srcs = ["gemm_block_test.cc"],
    only = ["no_onednn"],
    deps = [
        ":gemm",
        "//core/simd",
        "//tests/support",
    ],
)
