load("@rules_cc//cc:defs.bzl", "cc_library")

# The seam between the planner and the back ends.
cc_library(
    name = "backend",
    srcs = [
        "backend.cc",
        "costs.cc",
        "kernel_builder.cc",
    ],
    hdrs = [
        "backend.h",
        "costs.h",
        "kernel.h",
        "kernel_builder.h",
    ],
    implementation_deps = ["//core/simd"],
    visibility = ["//:__subpackages__"],
    deps = [
        "//core/ops",
        "//core/weights",
    ],
)
