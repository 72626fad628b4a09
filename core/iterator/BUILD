load("@rules_cc//cc:defs.bzl", "cc_library")

cc_library(
    name = "iterator",
    srcs = [
        "iterator.cc",
        "loop_nest.cc",
        "tile.cc",
    ],
    hdrs = [
        "iterator.h",
        "loop_nest.h",
        "tile.h",
    ],
    implementation_deps = [
        "//core/simd",
        "//core/threading:per_thread",
    ],
    visibility = ["//:__subpackages__"],
    deps = ["//core/tensor:internal"],
)
