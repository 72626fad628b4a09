load("@rules_cc//cc:defs.bzl", "cc_library")

# The loops that pooling and depthwise convolution share.
cc_library(
    name = "window",
    srcs = [
        "depthwise_line.cc",
        "window_loops.cc",
    ],
    hdrs = [
        "depthwise_line.h",
        "window_loops.h",
    ],
    implementation_deps = [
        "//core/simd",
        "//core/threading:per_thread",
    ],
    visibility = ["//kernels/stock:__subpackages__"],
    deps = [
        "//core/ops/standard",
    ],
)
