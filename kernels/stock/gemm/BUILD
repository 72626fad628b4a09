load("@rules_cc//cc:defs.bzl", "cc_library")

# The one matrix product behind matmul, convolution and attention.
cc_library(
    name = "gemm",
    srcs = [
        "gemm.cc",
        "gemm_block.cc",
        "panels.cc",
    ],
    hdrs = [
        "gemm.h",
        "gemm_block.h",
        "panels.h",
    ],
    implementation_deps = [
        "//core/ops/standard",
        "//core/simd",
    ],
    visibility = ["//kernels/stock:__subpackages__"],
    deps = [
        "//core/backend",
    ],
)
