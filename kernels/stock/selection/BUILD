load("@rules_cc//cc:defs.bzl", "cc_library")

cc_library(
    name = "selection",
    srcs = [
        "filters.cc",
        "kernels.h",
        "non_max_suppression.cc",
        "order.h",
        "selection.cc",
        "top_k.cc",
    ],
    hdrs = ["selection.h"],
    implementation_deps = [
        "//core/elementwise",
        "//core/ops/standard",
    ],
    visibility = ["//kernels/stock:__subpackages__"],
    deps = ["//core/backend"],
)
