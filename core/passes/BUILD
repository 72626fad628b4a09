load("@rules_cc//cc:defs.bzl", "cc_library")

cc_library(
    name = "passes",
    srcs = [
        "fold_batch_norm.cc",
        "fold_constants.cc",
        "fuse_elementwise.cc",
        "fuse_epilogues.cc",
    ],
    hdrs = ["passes.h"],
    visibility = ["//:__subpackages__"],
    deps = ["//core/plan"],
)
