load("@rules_cc//cc:defs.bzl", "cc_library")

cc_library(
    name = "matmul",
    srcs = ["packed.cc"],
    hdrs = [
        "matmul.h",
    ],
    implementation_deps = [
        "//core/ops/standard",
        "//kernels/stock/gemm",
    ],
    visibility = ["//kernels/stock:__subpackages__"],
    deps = [
        "//core/backend",
    ],
)
