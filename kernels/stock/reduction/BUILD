load("@rules_cc//cc:defs.bzl", "cc_library")

cc_library(
    name = "reduction",
    srcs = ["reduction.cc"],
    hdrs = ["reduction.h"],
    implementation_deps = [
        "//core/ops/standard",
        "//core/reduction",
    ],
    visibility = ["//kernels/stock:__subpackages__"],
    deps = ["//core/backend"],
)
