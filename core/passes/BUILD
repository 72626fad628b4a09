load("@rules_cc//cc:defs.bzl", "cc_library")

cc_library(
    name = "passes",
    srcs = glob(["*.cc"]) + ["matcher.h"],
    hdrs = ["passes.h"],
    implementation_deps = ["//kernels/geometry"],
    visibility = ["//:__subpackages__"],
    deps = ["//core/plan"],
)
