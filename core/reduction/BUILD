load("@rules_cc//cc:defs.bzl", "cc_library")

cc_library(
    name = "reduction",
    srcs = [
        "arg_reduction.cc",
        "fold.cc",
        "reduction.cc",
    ],
    hdrs = [
        "arg_reduction.h",
        "fold.h",
        "reduction.h",
    ],
    implementation_deps = [
        "//core/simd",
        "//core/threading:per_thread",
    ],
    visibility = ["//:__subpackages__"],
    deps = ["//core/elementwise"],
)
