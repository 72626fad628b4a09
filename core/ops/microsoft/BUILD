load("@rules_cc//cc:defs.bzl", "cc_library")

cc_library(
    name = "microsoft",
    srcs = [
        "attention.cc",
        "blocks.cc",
        "families.h",
        "fused.cc",
        "grouped_attention.cc",
        "microsoft.cc",
        "normalizations.cc",
        "quantized.cc",
    ],
    hdrs = ["microsoft.h"],
    implementation_deps = ["//core/ops/standard"],
    visibility = ["//core/op_sets:__pkg__"],
    deps = ["//core/ops"],
)
