load("@rules_cc//cc:defs.bzl", "cc_library")

cc_library(
    name = "geometry",
    srcs = ["window.cc"],
    hdrs = [
        "epilogue.h",
        "matmul.h",
        "normalization.h",
        "window.h",
    ],
    visibility = ["//kernels:__subpackages__"],
    deps = ["//core/registry"],
)
