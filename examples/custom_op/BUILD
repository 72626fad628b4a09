load("@rules_cc//cc:defs.bzl", "cc_library")
load("@sluice//config:onednn.bzl", "if_mkl", "onednn_library", "onednn_test")

cc_library(
    name = "swish",
    srcs = ["swish.cc"] + if_mkl(
        [],
        ["swish_no_onednn.cc"],
    ),
    hdrs = ["swish.h"],
    implementation_deps = if_mkl([":swish_onednn"]),
    deps = ["@sluice//core/session"],
)

onednn_library(
    name = "swish_onednn",
    srcs = [
        "swish.h",
        "swish_onednn.cc",
    ],
    deps = [
        "@sluice//core/session",
        "@sluice//kernels/onednn:threads",
    ],
)

onednn_test(
    name = "swish_test",
    size = "small",
    srcs = ["swish_test.cc"],
    data = ["swish.onnx"],
    deps = [
        ":swish",
        "@sluice//config:onednn",
    ],
)
