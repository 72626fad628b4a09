load("@rules_cc//cc:defs.bzl", "cc_library")

cc_library(
    name = "normalization",
    srcs = [
        "normalization.cc",
        "row_loops.cc",
    ],
    hdrs = [
        "normalization.h",
        "row_loops.h",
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
