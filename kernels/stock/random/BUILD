load("@rules_cc//cc:defs.bzl", "cc_library")

cc_library(
    name = "random",
    srcs = ["random.cc"],
    hdrs = ["random.h"],
    implementation_deps = ["//core/ops/standard"],
    visibility = ["//kernels/stock:__subpackages__"],
    deps = ["//core/backend"],
)
