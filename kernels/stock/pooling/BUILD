load("@rules_cc//cc:defs.bzl", "cc_library")

cc_library(
    name = "pooling",
    srcs = [
        "pooling.cc",
    ],
    hdrs = [
        "pooling.h",
    ],
    implementation_deps = [
        "//core/ops/standard",
        "//core/threading:per_thread",
        "//kernels/stock/window",
    ],
    visibility = ["//kernels/stock:__subpackages__"],
    deps = [
        "//core/backend",
    ],
)
