load("@rules_cc//cc:defs.bzl", "cc_library")

cc_library(
    name = "convolution",
    srcs = [
        "convolution.cc",
        "depthwise.cc",
        "depthwise_block.cc",
        "direct.cc",
        "methods.h",
        "transposed.cc",
        "winograd.cc",
        "winograd_transforms.cc",
        "winograd_transforms.h",
    ],
    hdrs = [
        "convolution.h",
    ],
    implementation_deps = [
        "//core/ops/standard",
        "//core/simd",
        "//kernels/stock/gemm",
        "//kernels/stock/window",
    ],
    visibility = ["//kernels/stock:__subpackages__"],
    deps = [
        "//core/backend",
    ],
)
