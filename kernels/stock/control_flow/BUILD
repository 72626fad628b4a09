load("@rules_cc//cc:defs.bzl", "cc_library")

cc_library(
    name = "control_flow",
    srcs = [
        "control_flow.cc",
        "iterations.cc",
        "iterations.h",
    ],
    hdrs = ["control_flow.h"],
    implementation_deps = [
        "//core/elementwise",
        "//core/ops/standard",
    ],
    visibility = ["//kernels/stock:__subpackages__"],
    deps = ["//core/backend"],
)
