load("@rules_cc//cc:defs.bzl", "cc_library")

cc_library(
    name = "blocks",
    srcs = [
        "block_loops.cc",
        "block_loops.h",
        "blocks.cc",
        "packing.cc",
        "packing.h",
    ],
    hdrs = ["blocks.h"],
    implementation_deps = [
        "//core/elementwise:narrow",
        "//core/ops/standard",
        "//core/simd",
        "//kernels/stock/gemm",
    ],
    visibility = ["//kernels/stock:__subpackages__"],
    deps = ["//core/backend"],
)
