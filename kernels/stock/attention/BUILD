load("@rules_cc//cc:defs.bzl", "cc_library")

cc_library(
    name = "attention",
    srcs = [
        "attention.cc",
        "head_matrix.cc",
        "head_matrix.h",
        "score_changes.cc",
        "score_changes.h",
        "unpacked_product.cc",
        "unpacked_product.h",
    ],
    hdrs = ["attention.h"],
    implementation_deps = [
        "//core/ops/standard",
        "//core/simd",
        "//kernels/stock/gemm",
        "//kernels/stock/normalization",
    ],
    visibility = ["//kernels/stock:__subpackages__"],
    deps = ["//core/backend"],
)
