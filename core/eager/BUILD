load("@rules_cc//cc:defs.bzl", "cc_library")

cc_library(
    name = "eager",
    srcs = [
        "destination.cc",
        "destination.h",
        "elementwise.cc",
        "kernels.cc",
        "reductions.cc",
    ],
    hdrs = ["eager.h"],
    implementation_deps = [
        "//core/reduction",
        "//core/session:model",
    ],
    visibility = ["//visibility:public"],
    deps = [
        "//core/plan:report",
        "//core/tensor",
    ],
)
