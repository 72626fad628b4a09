load("@rules_cc//cc:defs.bzl", "cc_library")

cc_library(
    name = "sampling",
    srcs = [
        "grid_sample.cc",
        "grid_sample.h",
        "roi_align.cc",
        "roi_align.h",
        "sampling.cc",
        "shares.h",
    ],
    hdrs = ["sampling.h"],
    implementation_deps = ["//core/threading:per_thread"],
    visibility = ["//kernels/stock:__subpackages__"],
    deps = [
        "//core/backend",
        "//core/ops/standard",
    ],
)
