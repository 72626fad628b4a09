load("@rules_cc//cc:defs.bzl", "cc_library")

cc_library(
    name = "precision",
    hdrs = ["precision.h"],
    visibility = ["//core/session:__pkg__"],
)

# The seam between the planner and the back ends.
cc_library(
    name = "backend",
    srcs = [
        "backend.cc",
        "kernel_builder.cc",
        "rates.cc",
    ],
    hdrs = [
        "backend.h",
        "kernel.h",
        "kernel_builder.h",
        "rates.h",
    ],
    visibility = ["//:__subpackages__"],
    deps = [
        ":precision",
        "//core/ops",
        "//core/simd:cpu_class",
        "//core/weights",
    ],
)
