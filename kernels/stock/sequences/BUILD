load("@rules_cc//cc:defs.bzl", "cc_library")

cc_library(
    name = "sequences",
    srcs = ["sequences.cc"],
    hdrs = ["sequences.h"],
    implementation_deps = [
        "//core/elementwise",
        "//core/ops/standard",
    ],
    visibility = ["//kernels/stock:__subpackages__"],
    deps = ["//core/backend"],
)
