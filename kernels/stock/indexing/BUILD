load("@rules_cc//cc:defs.bzl", "cc_library")

cc_library(
    name = "indexing",
    srcs = [
        "cache_update.cc",
        "concat.cc",
        "gathers.cc",
        "indexing.cc",
        "indices.h",
        "kernels.h",
        "scatters.cc",
    ],
    hdrs = ["indexing.h"],
    implementation_deps = [
        "//core/elementwise",
        "//core/iterator",
        "//core/ops/standard",
    ],
    visibility = ["//kernels/stock:__subpackages__"],
    deps = ["//core/backend"],
)
