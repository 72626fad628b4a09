load("@rules_cc//cc:defs.bzl", "cc_library")

cc_library(
    name = "text",
    srcs = [
        "splitting.cc",
        "splitting.h",
        "text.cc",
    ],
    hdrs = ["text.h"],
    implementation_deps = ["//core/ops/text"],
    visibility = ["//core/op_sets:__pkg__"],
    deps = ["//core/backend"],
)
