load("@rules_cc//cc:defs.bzl", "cc_library")

cc_library(
    name = "elementwise",
    srcs = ["elementwise.cc"],
    hdrs = ["elementwise.h"],
    implementation_deps = [
        "//core/elementwise",
        "//core/ops",
        "//core/ops/standard",
    ],
    visibility = ["//kernels/stock:__subpackages__"],
    deps = ["//core/backend"],
)
