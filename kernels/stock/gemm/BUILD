load("@rules_cc//cc:defs.bzl", "cc_library")

# The one matrix product behind matmul, convolution and attention.
cc_library(
    name = "gemm",
    srcs = [
        "as_gemm.cc",
        "gemm.cc",
        "gemm_block.cc",
        "padder.cc",
        "panels.cc",
    ],
    hdrs = [
        "as_gemm.h",
        "gemm.h",
        "gemm_block.h",
        "padder.h",
        "panels.h",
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
