load("@rules_cc//cc:defs.bzl", "cc_library")

cc_library(
    name = "geometry",
    srcs = ["window.cc"],
    hdrs = [
        "epilogue.h",
        "fused.h",
        "matmul.h",
        "normalization.h",
        "window.h",
    ],
    visibility = [
        "//core/eager:__pkg__",
        "//core/passes:__pkg__",
        "//kernels:__subpackages__",
    ],
    deps = ["//core/registry"],
)
