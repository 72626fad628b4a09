load("@rules_cc//cc:defs.bzl", "cc_library")

cc_library(
    name = "microsoft",
    srcs = ["quantized.cc"],
    hdrs = ["microsoft.h"],
    implementation_deps = ["//core/ops/standard"],
    visibility = ["//core/session:__pkg__"],
    deps = ["//core/ops"],
)
