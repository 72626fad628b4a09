load("@rules_cc//cc:defs.bzl", "cc_library")

cc_library(
    name = "metadata",
    hdrs = ["metadata.h"],
    visibility = ["//core/session:__pkg__"],
)

cc_library(
    name = "graph",
    srcs = [
        "builder.cc",
        "fingerprint.cc",
        "graph.cc",
        "onnx_types.cc",
    ],
    hdrs = [
        "builder.h",
        "fingerprint.h",
        "graph.h",
        "onnx_types.h",
    ],
    visibility = ["//:__subpackages__"],
    deps = [
        ":metadata",
        "//core/tensor:internal",
    ],
)
