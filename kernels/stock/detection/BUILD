load("@rules_cc//cc:defs.bzl", "cc_library")

cc_library(
    name = "detection",
    srcs = ["detection.cc"],
    hdrs = ["detection.h"],
    implementation_deps = ["//core/ops/standard"],
    visibility = ["//kernels/stock:__subpackages__"],
    deps = ["//core/backend"],
)
